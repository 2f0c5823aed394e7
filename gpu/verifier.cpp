#include "gpu/verifier.h"

#include "core/load/load_model.h"
#include "core/model/half_format.h"
#include "core/model/model_file.h"
#include "core/ranges/kernels.h"
#include "core/ranges/range_table.h"
#include "gpu/placement_log.h"
#include "gpu/probed_run.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {
namespace {

using TakeTrace = std::function<Result<>(std::size_t sample, const Trace& trace)>;

/// `run` says how the model is to be changed; its probes are set here.
Result<> traceModel(const Model& model, const SampleSource& samples, const Engine& engine, ProbedRun run,
                    const TakeTrace& take, const JobContext& job) {
    run.probed = activationsOf(model);
    run.outputs = Session::Outputs::Keep;
    run.activity = formatted("Running {} on", model.file->path().filename().string());
    std::vector<Glimpse> glimpses(run.probed.size());
    run.onCpu = [&](OrtKernelContext*, std::int64_t slot, const TensorView& tensor) -> Result<> {
        // Of a loop's turns the last counts, unless an earlier one went wrong.
        if (Glimpse& glimpse = glimpses[slot]; glimpse.nonFinite == 0 && isMeasurable(tensor.type))
            glimpse = Glimpse::of(tensor.type, tensor.data);
        return {};
    };
    run.forgetSample = [&] {
        std::ranges::fill(glimpses, Glimpse());
        return Result<>();
    };
    run.afterSample = [&](std::size_t sample, std::vector<Array> outputs, double) {
        return take(sample, {std::exchange(glimpses, std::vector<Glimpse>(run.probed.size())), std::move(outputs)});
    };
    return within(model.file->path().string(), runProbed(model, samples, engine, run, job));
}

using TakeOutputs = std::function<Result<>(std::size_t sample, const std::vector<Array>& outputs)>;

Result<> runPlainly(const Model& model, const SampleSource& samples, const Engine& engine, GraphOptimizationLevel level,
                    const TakeOutputs& take, const JobContext& job) {
    HS_ASSIGN(const RunnableModel runnable, makePlainRunnable(model, engine, job));
    HS_ASSIGN(const Session session,
              Session::create(engine, runnable, {.optimization = level, .entries = pinEntries(model, engine)}));
    for (std::size_t index = 0; index < samples.count; ++index) {
        job.report("Running with the runtime's optimizations", index, samples.count);
        HS_ASSIGN(Sample sample, samples.get(index));
        HS_ASSIGN(const std::vector<Array> outputs,
                  within("it fails on " + samples.nameOf(index), session.run(sample, Session::Outputs::Keep, job)));
        HS_TRY(take(index, outputs));
    }
    return {};
}

/// The CPU's optimizer holds every weight in memory, widened to float32. A probed run needs none of that.
bool fitsCpuOptimizer(const Model& model) {
    constexpr std::uint64_t mostBytes = 1'000'000'000;
    return model.file->store().totalBytes() <= mostBytes;
}

} // namespace

std::vector<std::string> cautionsOn(const Verdict& verdict, const Engine& engine, const Target& target) {
    std::vector<std::string> cautions;
    const bool isForWebGpu = target.key == keyOf(EngineKind::WebGpu);
    if (engine.kind == EngineKind::WebGpu && !isForWebGpu)
        cautions.emplace_back(
            "WebGPU sums in half precision where CUDA does not, so its errors are often several times CUDA's");
    if (engine.kind != EngineKind::WebGpu && isForWebGpu && (verdict.isEmulated || engine.kind == EngineKind::Cuda))
        cautions.emplace_back("the model is for WebGPU, which sums in half precision, so its errors there are often "
                              "several times these; verify it with --device webgpu");
    if (engine.kind == EngineKind::Cuda && !engine.runtime.version().starts_with(formatted("{}.", target.release.name)))
        cautions.push_back(
            formatted("the model was planned for ONNX Runtime {}, and ran on {}; releases differ in which "
                      "sums they keep in half precision",
                      target.release.name, engine.runtime.version()));
    return cautions;
}

Result<Verifier> Verifier::create(const ModelPtr& original, const SampleSource& samples, const Engine& engine,
                                  const JobContext& job) {
    HS_TRY(requireComplete(*original));
    HS_TRY(checkSamples(samples, job));
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    HS_ASSIGN(File traces, File::create(*folder / "traces"));
    Verifier verifier(original, samples, engine, folder, std::move(traces));
    HS_TRY(traceModel(
        *original, samples, engine, {},
        [&](std::size_t, const Trace& trace) { return verifier.m_traces.append(trace); }, job));
    return verifier;
}

Result<> Verifier::traceInto(Judge& judge, const Model& model, const SampleSource& samples, const ProbedRun& run,
                             const JobContext& job) const {
    const auto compare = [&](std::size_t sample, const Trace& trace) {
        return m_traces.read(sample).map([&](const Trace& wanted) { judge.add(wanted, trace); });
    };
    return traceModel(model, samples, m_engine, run, compare, job);
}

Result<> Verifier::judgeOptimized(const Model& converted, const SampleSource& samples, Judge& judge,
                                  const JobContext& job) const {
    const bool isOnCpu = m_engine.kind == EngineKind::Cpu;
    if (isOnCpu && !fitsCpuOptimizer(converted))
        return {};
    const auto compare = [&](std::size_t sample, const std::vector<Array>& outputs) {
        return m_traces.read(sample).map([&](const Trace& wanted) { judge.addOptimized(wanted, outputs); });
    };
    Result<> ran = runPlainly(converted, samples, m_engine, ORT_ENABLE_ALL, compare, job);
    if (ran || ran.error().isCancellation() || isOutOfMemory(ran.error()))
        return ran;
    // The CPU lacks kernels that a GPU has, such as those for bfloat16, and that is not the optimizer's doing.
    const auto ignore = [](std::size_t, const std::vector<Array>&) { return Result<>(); };
    if (!isOnCpu || runPlainly(converted, samples, m_engine, ORT_DISABLE_ALL, ignore, job))
        judge.failOptimized(ran.error().message);
    return job.checkpoint();
}

Result<Verdict> Verifier::judge(const Model& converted, const Terms& terms, const JobContext& job) const {
    HS_TRY(requireComplete(converted));
    HS_ASSIGN(Judge judge, Judge::create(*m_original, converted, terms.measures));
    const SampleSource samples = fittedTo(converted, m_samples);
    HS_TRY(traceInto(judge, converted, samples, {.emulatesSkipNormSums = terms.target.sumsSkipNormsInHalf}, job));
    const auto verdictSoFar = [&] {
        Verdict found = judge.verdict();
        if (m_engine.kind != EngineKind::WebGpu) // Elsewhere the arithmetic is IEEE's, and the outputs tell the truth.
            found.firstZeroed.clear();
        return found;
    };
    if (!terms.isHopeless || !terms.isHopeless(verdictSoFar()))
        HS_TRY(judgeOptimized(converted, samples, judge, job));

    Verdict verdict = verdictSoFar();
    verdict.samples = samples.count;
    verdict.hasRandomInputs = samples.isRandom;
    verdict.isEmulated = isEmulated(converted, m_engine);
    verdict.device = m_engine.deviceName();
    verdict.runtimeVersion = m_engine.runtime.version();
    return verdict;
}

Result<> Verifier::addNoiseFloors(Verdict& verdict, const Model& converted, const MeasureRules& measures,
                                  const JobContext& job) const {
    if (!verdict.firstNonFinite.empty())
        return {};
    const bool isBfloat = std::ranges::any_of(
        converted.values, [](const Value& value) { return value.type.element == bfloat16.element; });
    HS_ASSIGN(Judge judge, Judge::create(*m_original, *m_original, measures));
    if (!traceInto(judge, *m_original, m_samples, {.disturbedBits = (isBfloat ? bfloat16 : float16).precisionBits},
                   job))
        return job.checkpoint();
    const Verdict noise = judge.verdict();
    for (std::size_t slot = 0; slot < noise.outputs.size(); ++slot)
        verdict.outputs[slot].noiseFloor = noise.outputs[slot].figure;
    return {};
}

} // namespace halfscope
