#include "gpu/profiler.h"

#include "core/base/text.h"
#include "core/ranges/range_table.h"
#include "core/reader/identity.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/probed_model.h"
#include "gpu/cpu_reducer.h"
#include "gpu/session.h"

#include <chrono>

namespace halfscope {
namespace {

/// Counts probes, so that one slow sample still shows progress. A Loop can run more of them than the model has.
class RunProgress {
public:
    RunProgress(const JobContext& job, std::size_t samples, std::size_t probes)
        : m_job(job), m_samples(samples), m_probes(probes) {}

    void startSample(std::size_t index) {
        m_stage = std::format("Running sample {} of {}", index + 1, m_samples);
        m_before = index * m_probes;
        m_done = 0;
        m_job.report(m_stage, m_before, m_samples * m_probes);
    }

    void countProbe() { m_job.report(m_stage, m_before + std::min(++m_done, m_probes), m_samples * m_probes); }

private:
    const JobContext& m_job;
    std::size_t m_samples;
    std::size_t m_probes;
    std::string m_stage;
    std::size_t m_before = 0;
    std::size_t m_done = 0;
};

Result<> addWeights(const Model& model, Profile& profile, const JobContext& job) {
    RangeTable table = constantRanges(model);
    HS_TRY(scanWeights(model, table, job));
    for (const ValueId value : model.values.ids())
        if (const auto& tensor = table.tensors[value]; tensor && model.values[value].constant)
            profile.tensors[model.values[value].id] = *tensor;
    HS_ASSIGN(profile.weightsFingerprint, weightsFingerprint(model));
    return {};
}

Result<> addActivations(const Model& model, const SampleSource& samples, const Runtime& runtime, int threads,
                        Profile& profile, const JobContext& job) {
    job.report("Loading the model into ONNX Runtime");
    HS_ASSIGN(const ProbedModel probed, addProbes(model));
    RunProgress progress(job, samples.count, probed.probed.size());
    CpuReducer reducer(runtime, probed.probed.size(), [&] { progress.countProbe(); });
    const ProbeOp probe(runtime, reducer);
    SessionSettings settings{.modelBytes = probed.bytes,
                             .dataFolder = probed.dataFolder,
                             .customDomain = ProbedModel::domain,
                             .customOps = {&probe},
                             .threads = threads};
    for (const ValueId output : model.graphs[mainGraph].outputs)
        settings.outputs.emplace_back(model.values[output].name);
    HS_ASSIGN(const Session session, within(std::format("ONNX Runtime {} cannot load the model", runtime.version()),
                                            Session::create(runtime, settings)));

    for (std::size_t index = 0; index < samples.count; ++index) {
        HS_TRY(job.checkpoint());
        progress.startSample(index);
        HS_ASSIGN(Sample sample, samples.get(index));
        const auto start = std::chrono::steady_clock::now();
        const char* remedy = samples.isRandom ? " (other sizes or real inputs may help)" : "";
        HS_TRY(within("the model failed on " + samples.describe(index) + remedy, session.run(sample, job)));
        HS_ASSIGN(const SlotProfiles slots, reducer.collect());
        profile.runSeconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        for (std::size_t slot = 0; slot < slots.size(); ++slot)
            if (const auto& seen = slots[slot])
                profile.tensors[model.values[probed.probed[slot]].id].merge(*seen);
        ++profile.samples;
    }
    return {};
}

} // namespace

Result<Profile> profileModel(const Model& model, const SampleSource& samples, const RuntimeSettings& settings,
                             const JobContext& job) {
    HS_TRY(requireComplete(model));
    // A bad file should be reported now, not after hours on the ones before it.
    job.report("Checking the inputs");
    for (std::size_t index = 0; index < (samples.isRandom ? 1 : samples.count); ++index)
        HS_TRY(job.checkpoint().and_then([&] { return samples.get(index); }));
    HS_ASSIGN(const Runtime runtime, Runtime::open(settings.library));

    Profile profile{.modelName = model.file->path().filename().string(),
                    .fingerprint = model.fingerprint,
                    .device = "cpu",
                    .runtimeVersion = runtime.version(),
                    .hasRandomInputs = samples.isRandom};
    HS_TRY(addWeights(model, profile, job));
    HS_TRY(addActivations(model, samples, runtime, settings.threads, profile, job));
    return profile;
}

} // namespace halfscope
