#include "gpu/profiler.h"

#include "core/inputs/sample_groups.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/ranges/kernels.h"
#include "core/ranges/range_table.h"
#include "core/ranges/weight_identity.h"
#include "gpu/probed_run.h"
#include "gpu/range_probes.h"
#include "gpu/runnable/runnable_model.h"
#include <algorithm>

namespace halfscope {
namespace {

Result<> addWeights(const Model& model, Profile& profile, const JobContext& job) {
    HS_TRY(recordWeights(model, profile, job));
    RangeTable table = constantRanges(model);
    HS_TRY(scanWeights(model, table, job));
    for (const ValueId value : model.values.ids())
        if (const auto& tensor = table.tensors[value]; tensor && model.values[value].constant)
            profile.tensors[model.values[value].id] = *tensor;
    return {};
}

/// The activations, and the initializers that a sample replaces.
std::vector<ValueId> findMeasured(const Model& model, const std::set<std::string>& fed) {
    std::vector<ValueId> measured = activationsOf(model);
    std::ranges::copy_if(model.graphs[mainGraph].inputs, std::back_inserter(measured), [&](ValueId id) {
        const Value& input = model.values[id];
        return input.constant && isMeasurable(input.type.element) && fed.contains(std::string(input.name));
    });
    std::ranges::sort(measured);
    return measured;
}

/// Adds a tensor of each body that has none among `probed`, to learn whether the body runs.
std::vector<ValueId> withWitnesses(const Model& model, std::vector<ValueId> probed) {
    IdVector<GraphId, bool> isWatched(model.graphs.size());
    isWatched[mainGraph] = true;
    for (const ValueId id : probed)
        isWatched[model.values[id].graph] = true;
    for (const ValueId id : model.values.ids())
        if (const Value& value = model.values[id];
            value.type.isTensor() && !std::exchange(isWatched[value.graph], true))
            probed.push_back(id);
    std::ranges::sort(probed);
    return probed;
}

/// `isSilent` marks the bodies whose probes never ran.
std::set<std::string, std::less<>> findNeverRan(const Model& model, IdVector<GraphId, bool> isSilent) {
    std::set<std::string, std::less<>> ids;
    for (const Node& node : model.nodes) {
        if (!isSilent[node.graph])
            continue;
        ids.insert(node.id);
        for (const GraphId body : node.bodies)
            isSilent[body] = true;
    }
    return ids;
}

} // namespace

Result<Profiled> profileModel(const Model& model, const SampleSource& samples, const Engine& engine,
                              const JobContext& job) {
    HS_TRY(requireComplete(model));
    HS_ASSIGN(const std::set<std::string> fed, checkSamples(samples, job));
    std::map<std::size_t, std::string> digests;
    SampleSource noted = samples;
    noted.get = [&](std::size_t index) {
        Result<Sample> sample = samples.get(index);
        if (sample)
            digests[index] = digestOfSample(*sample);
        return sample;
    };
    Profile profile{.modelName = model.file->path().filename().string(),
                    .fingerprint = model.fingerprint,
                    .device = engine.deviceName(),
                    .runtimeVersion = engine.runtime.version(),
                    .hasRandomInputs = samples.isRandom,
                    .isEmulated = isEmulated(model, engine)};
    HS_TRY(addWeights(model, profile, job));

    const std::vector<ValueId> measured = findMeasured(model, fed);
    for (const ValueId id : measured)
        profile.tensors.erase(model.values[id].id);
    ProbedRun run{withWitnesses(model, measured)};
    IdVector<GraphId, bool> isSilent(model.graphs.size());
    for (const ValueId id : run.probed)
        isSilent[model.values[id].graph] = model.values[id].graph != mainGraph;

    RangeProbes probes(engine, run.probed.size());
    run.onCpu = std::bind_front(&RangeProbes::onCpu, &probes);
    if (engine.module)
        run.onCuda = std::bind_front(&RangeProbes::onCuda, &probes);
    run.forgetSample = [&] { return probes.collect().map([](const auto&) {}); };
    run.afterSample = [&](std::size_t sample, const std::vector<Array>&, double seconds) -> Result<> {
        HS_ASSIGN(auto slots, probes.collect());
        const std::string name = samples.nameOf(sample);
        for (std::size_t slot = 0; slot < slots.size(); ++slot) {
            if (auto& seen = slots[slot]) {
                const Value& value = model.values[run.probed[slot]];
                isSilent[value.graph] = false;
                seen->peakSample = name;
                if (std::ranges::binary_search(measured, run.probed[slot]))
                    profile.tensors[value.id].merge(*seen);
            }
        }
        profile.sampleDigests.insert(digests[sample]);
        profile.runSeconds += seconds;
        ++profile.samples;
        return {};
    };
    const Result<> ran = runProbed(model, noted, engine, run, job);
    if (!ran && profile.samples == 0)
        return Failure(ran.error());
    profile.neverRan = findNeverRan(model, std::move(isSilent));
    return Profiled{std::move(profile), ran ? std::nullopt : std::optional(ran.error())};
}

} // namespace halfscope
