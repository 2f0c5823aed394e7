#include "gpu/verifier.h"

#include "core/accuracy/judge.h"
#include "core/ranges/kernels.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/runnable_model.h"
#include "gpu/probed_run.h"

namespace halfscope {
namespace {

using TakeTrace = std::function<Result<>(std::size_t sample, const Trace& trace)>;

Result<> traceModel(const Model& model, const SampleSource& samples, const Engine& engine, const TakeTrace& take,
                    const JobContext& job) {
    ProbedRun run{.probed = activationsOf(model),
                  .outputs = Session::Outputs::Keep,
                  .activity = formatted("Running {} on", model.file->path().filename().string())};
    std::vector<Glimpse> glimpses(run.probed.size());
    run.onCpu = [&](OrtKernelContext*, std::int64_t slot, const TensorView& tensor) -> Result<> {
        // Of a loop's turns the last counts, unless an earlier one went wrong.
        if (Glimpse& glimpse = glimpses[slot]; glimpse.nonFinite == 0 && isMeasurable(tensor.type))
            glimpse = Glimpse::of(tensor.type, tensor.data);
        return {};
    };
    run.afterSample = [&](std::size_t sample, std::vector<Array> outputs, double) {
        return take(sample, {std::exchange(glimpses, std::vector<Glimpse>(run.probed.size())), std::move(outputs)});
    };
    return within(model.file->path().string(), runProbed(model, samples, engine, run, job));
}

} // namespace

Result<Verifier> Verifier::create(const ModelPtr& original, const SampleSource& samples, const Engine& engine,
                                  const JobContext& job) {
    HS_TRY(requireComplete(*original));
    HS_TRY(checkSamples(samples, job));
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    HS_ASSIGN(File traces, File::create(*folder / "traces"));
    Verifier verifier(original, samples, engine, folder, std::move(traces));
    HS_TRY(traceModel(
        *original, samples, engine, [&](std::size_t, const Trace& trace) { return verifier.m_traces.append(trace); },
        job));
    return verifier;
}

Result<Verdict> Verifier::judge(const Model& converted, const JobContext& job) const {
    HS_TRY(requireComplete(converted));
    HS_ASSIGN(Judge judge, Judge::create(*m_original, converted));
    SampleSource samples = m_samples;
    samples.get = [&](std::size_t index) {
        return m_samples.get(index).and_then([&](Sample sample) { return fitSample(converted, std::move(sample)); });
    };
    const auto compare = [&](std::size_t sample, const Trace& trace) {
        return m_traces.read(sample).map([&](const Trace& wanted) { judge.add(wanted, trace); });
    };
    HS_TRY(traceModel(converted, samples, m_engine, compare, job));

    Verdict verdict = judge.verdict();
    verdict.samples = samples.count;
    verdict.hasRandomInputs = samples.isRandom;
    verdict.isEmulated = isEmulated(converted, m_engine);
    verdict.device = m_engine.deviceName();
    verdict.runtimeVersion = m_engine.runtime.version();
    return verdict;
}

} // namespace halfscope
