#include "gpu/probed_run.h"

#include "core/reader/model_file.h"
#include "core/writer/runnable_model.h"
#include "gpu/platform.h"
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
    void watchWeights(const TensorStore& store) {
        std::vector<std::filesystem::path> files;
        std::ranges::transform(store.files(), std::back_inserter(files), &DataFile::path);
        m_pages.emplace(files);
    }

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

} // namespace

bool isEmulated(const Model& model, const Engine& engine) {
    return !engine.cudaIndex && hasHalfTensors(model);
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
    HS_ASSIGN(const RunnableModel runnable, makeRunnable(model, {run.probed, !engine.cudaIndex}));
    Heartbeat heartbeat(job, run, samples.count);
    const CustomOp round = CustomOp::round(engine.runtime);
    const CustomOp onCpu = CustomOp::probe(engine.runtime, CustomOp::cpu, heartbeat.around(run.onCpu));
    const CustomOp onCuda = CustomOp::probe(engine.runtime, CustomOp::cuda, heartbeat.around(run.onCuda));
    SessionSettings settings{{&round, &onCpu}};
    if (engine.cudaIndex && run.onCuda)
        settings.customOps.push_back(&onCuda);
    HS_ASSIGN(const Session session, Session::create(engine, runnable, settings));
    heartbeat.watchWeights(model.file->store());

    for (std::size_t index = 0; index < samples.count; ++index) {
        HS_TRY(job.checkpoint());
        heartbeat.startSample(index);
        HS_ASSIGN(Sample sample, samples.get(index));
        const auto start = Clock::now();
        const std::string remedy = samples.isRandom ? formatted(" ({}{}other sizes or real inputs may help)",
                                                                samples.sizes, samples.sizes.empty() ? "" : "; ")
                                                    : "";
        HS_ASSIGN(std::vector<Array> outputs, within("the model failed on " + samples.nameOf(index) + remedy,
                                                     session.run(sample, run.outputs, job)));
        HS_TRY(run.afterSample(index, std::move(outputs), std::chrono::duration<double>(Clock::now() - start).count()));
    }
    return {};
}

} // namespace halfscope
