#include "app/cli/command.h"
#include "app/cli/outputs.h"
#include "app/cli/run_flags.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/cost/estimate.h"
#include "core/load/load_model.h"
#include "gpu/probed_run.h"
#include "gpu/timer.h"

namespace halfscope::cli {
namespace {

struct TimeFlags {
    Paths models;
    Paths savedTimes; ///< One for each model, or none.
    TimingSettings settings;
};

struct Timed {
    std::vector<Timing> timings;
    std::vector<std::string> nodeTimes; ///< Profiling JSON, if it was asked for.
    Profile run;
};

Result<std::vector<ModelPtr>> loadModels(const TimeFlags& time, const Paths& inputs, Console& console) {
    const std::vector<std::filesystem::path>& saved = time.savedTimes;
    if (std::set(saved.begin(), saved.end()).size() < saved.size())
        return fail("--save-times names one file twice; each model needs its own");
    std::vector<ModelPtr> models;
    for (const std::filesystem::path& path : time.models) {
        HS_ASSIGN(const ModelPtr model, loadModel(path, console.job()));
        HS_TRY(requireComplete(*model));
        for (const std::filesystem::path& output : saved)
            HS_TRY(checkOutput(*model, inputs, output));
        models.push_back(model);
    }
    return models;
}

/// One model is in memory at a time.
Result<Timed> timeAll(const std::vector<ModelPtr>& models, const SampleSource& samples, const Engine& engine,
                      const TimeFlags& time, Console& console) {
    Timed timed{.run = {.device = engine.deviceName(),
                        .runtimeVersion = engine.runtime.version(),
                        .samples = samples.count,
                        .hasRandomInputs = samples.isRandom}};
    for (std::size_t index = 0; index < models.size(); ++index) {
        const Model& model = *models[index];
        const std::string name = time.models[index].string();
        const SampleSource fitted = fittedTo(model, samples);
        HS_ASSIGN(const Timing timing, within(name, timeModel(model, fitted, engine, time.settings, console.job())));
        timed.timings.push_back(timing);
        if (!time.savedTimes.empty()) {
            HS_ASSIGN(timed.nodeTimes.emplace_back(), within(name, timeNodes(model, fitted, engine, console.job())));
        }
        if (timing.expandedNodes > 0)
            console.warn(
                {{formatted("{} has {} that this device has no kernel for. They were spelled out, which is slower",
                            name, countOf(timing.expandedNodes, "node"))}});
        if (isEmulated(model, engine))
            console.warn(
                {{formatted("the CPU computes most of {} in float32, so its time says nothing of a GPU's", name)}});
    }
    return timed;
}

void report(const Timed& timed, const TimeFlags& time, Console& console) {
    Json models = Json::array();
    std::vector<std::vector<std::string>> rows{{"MEDIAN", "FASTEST", "RUNS", "SPEED-UP", "MODEL"}};
    for (std::size_t index = 0; index < timed.timings.size(); ++index) {
        const Timing& timing = timed.timings[index];
        const double speedUp = timed.timings.front().medianSeconds / timing.medianSeconds;
        models.push_back({{"file", time.models[index].string()},
                          {"median_seconds", timing.medianSeconds},
                          {"fastest_seconds", timing.fastestSeconds},
                          {"runs", timing.runs},
                          {"speed_up", speedUp}});
        rows.push_back({formatSeconds(timing.medianSeconds), formatSeconds(timing.fastestSeconds),
                        formatCount(timing.runs), formatted("{:.2f}", speedUp), time.models[index].string()});
    }
    const Profile& run = timed.run;
    console.result({{"models", models},
                    {"samples", run.samples},
                    {"device", run.device},
                    {"runtime_version", run.runtimeVersion},
                    {"random_inputs", run.hasRandomInputs},
                    {"emulated", false}},
                   formatted("{}\nRan {} on {} with ONNX Runtime {}\n", formatTable(rows),
                             countOf(run.samples, run.hasRandomInputs ? "random sample" : "sample"), run.device,
                             run.runtimeVersion));
}

class TimeCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        flags.addFiles("MODEL", m_time.models, "The .onnx files; the others are compared with the first").required();
        flags.addCount("--runs", 1, 1'000'000, storeIn(m_time.settings.runs),
                       "Runs for each sample; default: as many as fit into two seconds");
        addOptimization(flags, m_time.settings.optimization).usually("all");
        flags.addFiles("--save-times", m_time.savedTimes,
                       "Write each node's time, for the window or place --measured; once for each model");
        m_inputs.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
    }

    [[nodiscard]] Result<> checkUsage() const override {
        if (!m_time.savedTimes.empty() && m_time.savedTimes.size() != m_time.models.size())
            return fail("--save-times: give it once for each model, in their order");
        return {};
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const std::vector<ModelPtr> models, loadModels(m_time, m_inputs.files, console));
        HS_ASSIGN(const SampleSource samples, m_inputs.load(models.front(), console));
        Demand demand;
        for (const ModelPtr& model : models) {
            HS_TRY(within(model->file->path().string(), checkSamples(fittedTo(*model, samples), console.job())));
            demand.weightBytes = std::max(demand.weightBytes, model->file->store().totalBytes());
        }
        Devices devices(m_runtime);
        Timed timed;
        HS_TRY(runOnDevice(devices, demand, console, [&](const Engine& engine) -> Result<> {
            HS_ASSIGN(timed, timeAll(models, samples, engine, m_time, console));
            return {};
        }));
        for (std::size_t index = 0; index < timed.nodeTimes.size(); ++index)
            HS_TRY(writeWholeFile(m_time.savedTimes[index], timed.nodeTimes[index]));
        report(timed, m_time, console);
        return {};
    }

private:
    TimeFlags m_time;
    InputFlags m_inputs;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeTimeCommand() {
    return std::make_unique<TimeCommand>();
}

} // namespace halfscope::cli
