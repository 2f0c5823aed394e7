#include "app/cli/command.h"
#include "app/cli/outputs.h"
#include "app/cli/profile_report.h"
#include "app/cli/source_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/convert/project.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/pipeline/pipeline.h"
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

/// One of so many equal shares of the samples. The last is also number 0, so job arrays may count from 0 or from 1.
struct Shard {
    std::size_t number = 1;
    std::size_t count = 1;

    static Result<Shard> parse(const std::string& text) {
        const std::vector<std::string_view> parts = split(text, '/');
        const auto number = countIn<std::size_t>(parts.front());
        const auto count = countIn<std::size_t>(parts.back());
        if (parts.size() != 2 || !number || !count || *count == 0 || *number > *count)
            return fail("expected I/N with I at most N, such as 2/8, found '{}'", printable(text));
        return Shard{.number = *number, .count = *count};
    }

    [[nodiscard]] SampleSource of(const SampleSource& samples) const {
        std::vector<std::size_t> indices;
        for (std::size_t index = (number == 0 ? count : number) - 1; index < samples.count; index += count)
            indices.push_back(index);
        return subsetOf(samples, indices);
    }
};

struct Task {
    fs::path model;
    SourceFlags source;
    InputChoice inputs; ///< Those that count where no flag names any.
    fs::path output;
    Shard shard;
};

/// Nothing if the shard has no sample.
Result<std::optional<Report>> profileOne(const Task& task, Devices& devices, Console& console) {
    HS_ASSIGN(const ModelPtr model, loadModel(task.model, console.job()));
    HS_TRY(checkOutput(*model, task.source.filesRead(task.inputs), task.output));
    HS_TRY(requireComplete(*model));
    HS_ASSIGN(const SampleSource all, task.source.load(model, task.inputs, console));
    const SampleSource samples = task.shard.of(all);
    if (samples.count == 0)
        return std::nullopt;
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

/// One run for each recorded model, by the name of its folder of samples.
Result<std::map<std::string, Task>> splitPipeline(const Task& task, Console& console) {
    HS_ASSIGN(const Pipeline pipeline, Pipeline::open(task.model));
    HS_ASSIGN(const SampleRequest request, task.source.request());
    HS_ASSIGN(const MatchedCaptures captures, matchCaptures(pipeline, request.inputs.files));
    for (const Capture& capture : captures.unmatched)
        console.warn({{formatted("no one model in {} fits the samples in {}; profile that model by itself",
                                 task.model.string(), capture.folder.string())}});
    std::map<std::string, Task> runs;
    for (const auto& [model, ofModel] : captures.byModel) {
        std::string name = ofModel.front().folder.filename().string();
        while (runs.contains(name)) // Two recordings may have given one name to different models.
            name += "-2";
        Task& run = runs[name] = {.model = model,
                                  .inputs = {.kind = InputChoice::Kind::Files},
                                  .output = task.output / (name + ".profile"),
                                  .shard = task.shard};
        std::ranges::transform(ofModel, std::back_inserter(run.inputs.files), &Capture::folder);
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
        flags.addFile("MODEL", m_task.model, "An .onnx file, a pipeline's folder, or a .halfscope project").required();
        flags.addFile("-o,--output", m_task.output, "The profile to write; for a pipeline, a folder").required();
        m_task.source.addTo(flags);
        const auto takeShard = [this](const std::string& text) {
            return Shard::parse(text).map(storeIn(m_task.shard));
        };
        flags.addText("--shard", "I/N", takeShard, "Take only the Ith of N shares of the samples; merge joins them");
        addRuntimeFlags(flags, m_runtime);
    }

    Result<> run(Console& console) override {
        Devices devices(m_runtime);
        if (lowerCase(m_task.model.extension().string()) == Project::extension) {
            HS_ASSIGN(const Project project, loadProject(m_task.model));
            if (isSameFile(m_task.output, m_task.model))
                return fail("the output would replace the project {}", m_task.model.string());
            m_task.model = project.model;
            m_task.inputs = project.inputs;
        }
        std::error_code problem;
        if (!fs::is_directory(m_task.model, problem)) {
            HS_ASSIGN(const std::optional<Report> report, profileOne(m_task, devices, console));
            if (!report)
                return fail("this shard has no sample, since there are fewer samples than shards");
            console.result(report->json, report->text);
            return {};
        }

        HS_ASSIGN(const auto runs, splitPipeline(m_task, console));
        if (fs::create_directories(m_task.output, problem); problem)
            return fail("cannot make the folder {}: {}", m_task.output.string(), problem.message());
        Report all = emptyPipelineReport();
        for (const auto& [name, run] : runs) {
            HS_ASSIGN(const std::optional<Report> report, within(name, profileOne(run, devices, console)));
            if (report)
                addToPipelineReport(all, name, *report);
            else
                console.note(formatted("this shard has no sample of {}", printable(name)));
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
