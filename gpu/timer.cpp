#include "gpu/timer.h"

#include "core/base/file.h"
#include "core/base/scratch_folder.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "gpu/placement_log.h"
#include "gpu/probed_run.h"

#include <chrono>
#include <numeric>

namespace halfscope {
namespace {

/// The first run compiles shaders and searches for algorithms, and the second lays out the memory.
constexpr std::size_t warmUpRuns = 2;
constexpr std::size_t fewestRuns = 3;
constexpr std::size_t mostRuns = 200;
constexpr double usualSeconds = 2;

double medianOf(std::vector<double> numbers) {
    std::ranges::sort(numbers);
    return std::midpoint(numbers[(numbers.size() - 1) / 2], numbers[numbers.size() / 2]);
}

/// The seconds of each run after the warm-up.
Result<std::vector<double>> timeSample(const Session& session, Sample sample, std::size_t runs, double budget,
                                       const JobContext& job) {
    HS_ASSIGN(const auto binding, session.bind(sample));
    for (std::size_t run = 0; run < warmUpRuns; ++run)
        HS_TRY(session.runBound(binding.get(), job));
    std::vector<double> seconds;
    double total = 0;
    const auto wantsMore = [&] {
        if (runs > 0)
            return seconds.size() < runs;
        return seconds.size() < fewestRuns || (seconds.size() < mostRuns && total < budget);
    };
    while (wantsMore()) {
        const auto start = std::chrono::steady_clock::now();
        HS_TRY(session.runBound(binding.get(), job));
        total += seconds.emplace_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return seconds;
}

Result<Timing> timeSamples(const Session& session, const Model& model, const SampleSource& samples, std::size_t runs,
                           const JobContext& job) {
    Timing timing{.fastestSeconds = std::numeric_limits<double>::infinity()};
    std::vector<double> medians;
    for (std::size_t index = 0; index < samples.count; ++index) {
        job.report("Timing " + model.file->path().filename().string(), index, samples.count);
        HS_ASSIGN(Sample sample, samples.get(index));
        const double budget = usualSeconds / static_cast<double>(samples.count);
        HS_ASSIGN(const std::vector<double> seconds, within("the model failed on " + samples.nameOf(index),
                                                            timeSample(session, std::move(sample), runs, budget, job)));
        medians.push_back(medianOf(seconds));
        timing.fastestSeconds = std::min(timing.fastestSeconds, std::ranges::min(seconds));
        timing.runs += seconds.size();
    }
    timing.medianSeconds = medianOf(medians);
    return timing;
}

} // namespace

Result<Timing> timeModel(const Model& model, const SampleSource& samples, const Engine& engine,
                         const TimingSettings& settings, const JobContext& job) {
    job.report("Loading the model into ONNX Runtime");
    HS_ASSIGN(const RunnableModel runnable, makePlainRunnable(model, engine, job));
    HS_ASSIGN(const Session session,
              Session::create(
                  engine, runnable,
                  {.optimization = settings.optimization, .isForSpeed = true, .entries = pinEntries(model, engine)}));
    HS_ASSIGN(Timing timing, timeSamples(session, model, samples, settings.runs, job));
    timing.expandedNodes = runnable.expandedNodes;
    return timing;
}

Result<std::string> timeNodes(const Model& model, const SampleSource& samples, const Engine& engine,
                              const JobContext& job) {
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    HS_ASSIGN(const RunnableModel runnable, makePlainRunnable(model, engine, job));
    HS_ASSIGN(
        const Session session,
        Session::create(engine, runnable,
                        {.isForSpeed = true, .timesPrefix = *folder / "times", .entries = pinEntries(model, engine)}));
    HS_TRY(timeSamples(session, model, samples, fewestRuns, job));
    return session.finishTimes().and_then([](const std::filesystem::path& path) { return readWholeFile(path); });
}

} // namespace halfscope
