#include "app/cli/command.h"
#include "app/cli/outputs.h"
#include "app/cli/profile_report.h"
#include "app/cli/run_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/inputs/captures.h"
#include "core/inputs/sample_folders.h"
#include "core/interchange/file_kinds.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "gpu/profiler.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

/// Saves the samples that were finished, though never over an earlier profile, and fails with the cause.
Failure keepPartial(const Profile& profile, const Error& cause, std::size_t wanted, const fs::path& output) {
    fs::path path = output;
    std::error_code ignored;
    for (int number = 1; fs::exists(path, ignored); ++number)
        path = fs::path(output).replace_extension(formatted(".partial{}{}", number, output.extension().string()));
    const Result<> saved = saveProfile(profile, path);
    if (!saved)
        return fail("{}; and {}", cause.message, saved.error().message);
    return fail("{}. The first {} of {} are kept in {}", cause.message, profile.samples, countOf(wanted, "sample"),
                path.string());
}

struct Task {
    fs::path model;
    InputFlags inputs;
    fs::path output;
};

Result<Report> profileOne(const Task& task, Devices& devices, Console& console) {
    HS_ASSIGN(const ModelPtr model, loadModel(task.model, console.job()));
    HS_TRY(checkOutput(*model, task.inputs.files, task.output));
    HS_TRY(requireComplete(*model));
    HS_ASSIGN(const SampleSource samples, task.inputs.load(model, console));
    Profiled profiled;
    std::string deviceReason;
    const auto profileOn = [&](const Engine& engine) -> Result<> {
        deviceReason = engine.reason;
        HS_ASSIGN(profiled, profileModel(*model, samples, engine, console.job()));
        if (profiled.interruption && givesWay(engine, *profiled.interruption))
            return Failure(*profiled.interruption);
        return {};
    };
    HS_TRY(runOnDevice(devices, {.weightBytes = model->file->store().totalBytes()}, console, profileOn));
    if (profiled.interruption)
        return keepPartial(profiled.profile, *profiled.interruption, samples.count, task.output);
    HS_TRY(saveProfile(profiled.profile, task.output));
    if (profiled.profile.isEmulated)
        console.warn({{"the CPU computes half nodes in float32 and rounds each result, so this profile does not show "
                       "overflow inside a GPU's kernels"}});
    if (profiled.profile.device.starts_with("webgpu") && hasHalfTensors(*model))
        console.warn({{"WebGPU sums in half precision where CUDA does not, so it may overflow where CUDA would not"}});

    Report report = reportOn(profiled.profile, task.output);
    report.json["device_reason"] = deviceReason;
    report.text += samples.sizes.empty() ? "" : "Used " + samples.sizes + "\n";
    return report;
}

/// Nothing tells which of a pipeline's models any other sample is for.
Result<> requireOnlyCaptures(const fs::path& root, const std::vector<Capture>& captures) {
    for (const fs::path& path : entriesOf(root).value_or(std::vector{root}))
        if (std::ranges::count(captures, path, &Capture::folder) == 0 && holdsAnySample(path))
            return fail("the model is a folder, and {} is not what capture_inputs.py recorded for one of its models. "
                        "Name an .onnx file, or move those samples into their model's capture",
                        path.string());
    return {};
}

/// One run for each recorded model, by the name of its folder of samples.
Result<std::map<std::string, Task>> splitPipeline(const Task& task, Console& console) {
    const std::vector<fs::path> models = modelsIn(task.model);
    std::map<std::string, Task> runs;
    for (const fs::path& root : task.inputs.files) {
        HS_ASSIGN(const std::vector<Capture> captures, capturesIn(root));
        HS_TRY(requireOnlyCaptures(root, captures));
        for (const Capture& capture : captures) {
            const fs::path model = recordedModel(capture, models);
            if (model.empty()) {
                console.warn({{formatted("no one model in {} fits the samples in {}; profile that model by itself",
                                         task.model.string(), capture.folder.string())}});
                continue;
            }
            const std::string name = capture.folder.filename().string();
            Task& run = runs[name];
            run.model = model;
            run.output = task.output / (name + ".profile");
            run.inputs.files.push_back(capture.folder);
        }
    }
    if (runs.empty())
        return fail("{} is a folder. Name an .onnx file, or give --inputs a folder that capture_inputs.py recorded for "
                    "its models",
                    task.model.string());
    return runs;
}

class ProfileCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        flags.addFile("MODEL", m_task.model, "An .onnx file, or a pipeline's folder").required();
        flags.addFile("-o,--output", m_task.output, "The profile to write; for a pipeline, a folder").required();
        m_task.inputs.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
    }

    Result<> run(Console& console) override {
        Devices devices(m_runtime);
        std::error_code problem;
        if (!fs::is_directory(m_task.model, problem))
            return profileOne(m_task, devices, console).map([&](const Report& report) {
                console.result(report.json, report.text);
            });

        HS_ASSIGN(const auto runs, splitPipeline(m_task, console));
        if (fs::create_directories(m_task.output, problem); problem)
            return fail("cannot make the folder {}: {}", m_task.output.string(), problem.message());
        Report all{{{"samples", 0}, {"run_seconds", 0}}};
        for (const auto& [name, run] : runs) {
            HS_ASSIGN(const Report report, within(name, profileOne(run, devices, console)));
            all.json["models"][name] = report.json;
            all.json["device"] = report.json["device"];
            all.json["samples"] =
                all.json["samples"].get<std::uint64_t>() + report.json["samples"].get<std::uint64_t>();
            all.json["run_seconds"] = all.json["run_seconds"].get<double>() + report.json["run_seconds"].get<double>();
            all.text += report.text;
        }
        console.result(all.json, all.text);
        return {};
    }

private:
    Task m_task;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeProfileCommand() {
    return std::make_unique<ProfileCommand>();
}

} // namespace halfscope::cli
