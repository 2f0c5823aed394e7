#include "gpu/probed_run.h"

#include "core/model/model_file.h"
#include "gpu/fused_op_checker.h"
#include "gpu/platform.h"
#include "gpu/runnable/runnable_model.h"
#include <algorithm>
#include <chrono>
#include <mutex>

namespace halfscope {
namespace {

using Clock = std::chrono::steady_clock;

/// What happens at each probe besides its own work.
class Heartbeat {
public:
    Heartbeat(const JobContext& job, const ProbedRun& run, std::size_t samples)
        : m_job(job), m_run(run), m_samples(samples) {}

    /// The runtime maps the weights as it loads the model.
    void watchWeights(const std::vector<std::filesystem::path>& files) { m_pages.emplace(files); }

    void startSample(std::size_t index) {
        m_stage = formatted("{} sample {} of {}", m_run.activity, index + 1, m_samples);
        m_before = index * m_run.probed.size();
        m_done = 0;
        report();
    }

    CustomOp::Compute around(const CustomOp::Compute& compute) {
        return [this, &compute](OrtKernelContext* context, std::int64_t slot, const TensorView& tensor) {
            beat();
            return compute(context, slot, tensor);
        };
    }

private:
    void beat() {
        const std::scoped_lock lock(m_mutex);
        m_done = std::min(m_done + 1, m_run.probed.size()); // A Loop runs more probes than the model has.
        if (const auto now = Clock::now(); now - m_lastBeat > std::chrono::milliseconds(100)) {
            m_lastBeat = now;
            report();
            if (m_pages)
                m_pages->release();
        }
    }

    void report() const { m_job.report(m_stage, m_before + m_done, m_samples * m_run.probed.size()); }

    const JobContext& m_job;
    const ProbedRun& m_run;
    std::size_t m_samples;
    std::mutex m_mutex;
    std::optional<MappedPages> m_pages;
    Clock::time_point m_lastBeat = Clock::now();
    std::string m_stage;
    std::size_t m_before = 0;
    std::size_t m_done = 0;
};

/// Null for CUDA, which has all the operators that we can spell out.
const Target* lackingTargetOf(const Engine& engine) {
    return engine.kind == EngineKind::Cuda ? nullptr : &Target::named(keyOf(engine.kind), {});
}

std::string describeFailedSample(const SampleSource& samples, std::size_t index) {
    std::string text = "the model failed on " + samples.nameOf(index);
    if (samples.isRandom)
        text +=
            formatted(" ({}{}other sizes or real inputs may help)", samples.sizes, samples.sizes.empty() ? "" : "; ");
    return text;
}

/// The runtime maps the weights, so it would go on with whatever is written over them.
Result<> requireUnchanged(const Model& model) {
    for (const DataFile* file : model.file->store().files())
        if (file->hasChanged())
            return fail("{} has changed while the model ran; run again once nothing writes to it", file->path.string());
    return {};
}

} // namespace

Result<RunnableModel> makePlainRunnable(const Model& model, const Engine& engine, const JobContext& job) {
    return makeRunnable(model, {.spellsOutFor = lackingTargetOf(engine)}, job);
}

bool isEmulated(const Model& model, const Engine& engine) {
    return engine.kind == EngineKind::Cpu && hasHalfTensors(model);
}

SampleSource fittedTo(const Model& model, const SampleSource& samples) {
    SampleSource fitted = samples;
    fitted.get = [&model, &samples](std::size_t index) {
        return samples.get(index).and_then([&](Sample sample) { return fitSample(model, std::move(sample)); });
    };
    return fitted;
}

Result<std::set<std::string>> checkSamples(const SampleSource& samples, const JobContext& job) {
    job.report("Checking the inputs");
    std::set<std::string> fed;
    for (std::size_t index = 0; index < (samples.isRandom ? 1 : samples.count); ++index) {
        HS_TRY(job.checkpoint());
        HS_ASSIGN(const Sample sample, samples.get(index));
        std::ranges::copy(std::views::keys(sample), std::inserter(fed, fed.end()));
    }
    return fed;
}

Result<> runProbed(const Model& model, const SampleSource& samples, const Engine& engine, const ProbedRun& run,
                   const JobContext& job) {
    job.report("Loading the model into ONNX Runtime");
    HS_ASSIGN(const RunnableModel runnable, makeRunnable(model,
                                                         {.probed = run.probed,
                                                          .emulatesHalf = engine.kind == EngineKind::Cpu,
                                                          .emulatesSkipNormSums = run.emulatesSkipNormSums,
                                                          .spellsOutFor = lackingTargetOf(engine),
                                                          .witnessesFusedNodes = engine.checker != nullptr,
                                                          .disturbedBits = run.disturbedBits},
                                                         job));
    Heartbeat heartbeat(job, run, samples.count);
    std::deque<CustomOp> ops{CustomOp::round(engine.runtime), CustomOp::disturb(engine.runtime),
                             CustomOp::probe(engine.runtime, CustomOp::cpu, heartbeat.around(run.onCpu))};
    if (engine.kind == EngineKind::Cuda && run.onCuda)
        ops.push_back(CustomOp::probe(engine.runtime, CustomOp::cuda, heartbeat.around(run.onCuda)));
    if (engine.checker)
        ops.push_back(CustomOp::witness(engine.runtime, engine.checker->witnessFor(engine.runtime, runnable)));
    SessionSettings settings;
    for (const CustomOp& op : ops)
        settings.customOps.push_back(&op);

    std::optional<Session> session;
    for (std::size_t index = 0; index < samples.count;) {
        if (!session) {
            HS_ASSIGN(session, Session::create(engine, runnable, settings));
            heartbeat.watchWeights(runnable.dataFiles);
        }
        HS_TRY(job.checkpoint());
        heartbeat.startSample(index);
        HS_ASSIGN(Sample sample, samples.get(index));
        const auto start = Clock::now();
        Result<std::vector<Array>> outputs = session->run(sample, run.outputs, job);
        const std::chrono::duration<double> taken = Clock::now() - start;

        HS_TRY(requireUnchanged(model));
        HS_ASSIGN(const bool isTrusted, engine.checker ? engine.checker->checkKept(engine, job) : true);
        if (!isTrusted) {
            session.reset();
            HS_TRY(run.forgetSample());
            continue;
        }
        if (!outputs)
            return Failure(outputs.error().within(describeFailedSample(samples, index)));
        HS_TRY(run.afterSample(index++, std::move(*outputs), taken.count()));
    }
    return {};
}

} // namespace halfscope
