#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "core/base/file.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/inputs/captures.h"
#include "core/project/file_kinds.h"
#include "core/ranges/range_json.h"
#include "core/ranges/range_reports.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/runnable_model.h"
#include "gpu/profiler.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

Json runToJson(const Profile& profile) {
    return {{"samples", profile.samples},
            {"device", profile.device},
            {"run_seconds", profile.runSeconds},
            {"runtime_version", profile.runtimeVersion},
            {"random_inputs", profile.hasRandomInputs},
            {"emulated", profile.isEmulated}};
}

struct Report {
    Json json;
    std::string text;
};

Report reportOn(const Profile& profile, const fs::path& path) {
    Report report{runToJson(profile),
                  formatted("Wrote {}: {}, run in {:.2f} s\nRan {}\n", path.string(),
                            countOf(profile.tensors.size(), "tensor"), profile.runSeconds, describeRun(profile))};
    report.json["tensors"] = profile.tensors.size();
    report.json["never_ran"] = profile.neverRan;
    if (!profile.neverRan.empty())
        report.text +=
            formatted("{} never ran, in branches that no sample took\n", countOf(profile.neverRan.size(), "node"));
    return report;
}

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

Result<Report> profileOne(const Arguments& arguments, Devices& devices, Console& console) {
    HS_ASSIGN(const ModelPtr model, loadModel(arguments.model, console.job()));
    HS_TRY(checkOutput(*model, arguments, arguments.output));
    HS_TRY(requireComplete(*model));
    HS_ASSIGN(const SampleSource samples, loadSamples(model, arguments));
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
        return keepPartial(profiled.profile, *profiled.interruption, samples.count, arguments.output);
    HS_TRY(saveProfile(profiled.profile, arguments.output));
    if (profiled.profile.isEmulated)
        console.warn({{"the CPU computes half nodes in float32 and rounds each result, so this profile does not show "
                       "overflow inside a GPU's kernels"}});
    if (profiled.profile.device.starts_with("webgpu") && hasHalfTensors(*model))
        console.warn({{"WebGPU sums in half precision where CUDA does not, so it may overflow where CUDA would not"}});

    Report report = reportOn(profiled.profile, arguments.output);
    report.json["device_reason"] = deviceReason;
    report.text += samples.sizes.empty() ? "" : "Used " + samples.sizes + "\n";
    return report;
}

/// One run for each recorded model, by the name of its folder of samples.
Result<std::map<std::string, Arguments>> splitPipeline(const Arguments& arguments, Console& console) {
    const std::vector<fs::path> models = modelsIn(arguments.model);
    std::map<std::string, Arguments> runs;
    for (const fs::path& root : arguments.inputs) {
        for (const Capture& capture : capturesIn(root)) {
            const fs::path model = recordedModel(capture, models);
            if (model.empty()) {
                console.warn({{formatted("no one model in {} fits the samples in {}; profile that model by itself",
                                         arguments.model.string(), capture.folder.string())}});
                continue;
            }
            const std::string name = capture.folder.filename().string();
            Arguments& run = runs.try_emplace(name, Arguments{.command = Command::Profile,
                                                              .model = model,
                                                              .output = arguments.output / (name + ".profile"),
                                                              .runtime = arguments.runtime})
                                 .first->second;
            run.inputs.push_back(capture.folder);
        }
    }
    if (runs.empty())
        return fail("{} is a folder. Name an .onnx file, or give --inputs a folder that capture_inputs.py recorded for "
                    "its models",
                    arguments.model.string());
    return runs;
}

} // namespace

Result<> runProfile(const Arguments& arguments, Console& console) {
    Devices devices(arguments.runtime);
    std::error_code problem;
    if (!fs::is_directory(arguments.model, problem))
        return profileOne(arguments, devices, console).map([&](const Report& report) {
            console.result(report.json, report.text);
        });

    HS_ASSIGN(const auto runs, splitPipeline(arguments, console));
    if (fs::create_directories(arguments.output, problem); problem)
        return fail("cannot make the folder {}: {}", arguments.output.string(), problem.message());
    Report all{{{"samples", 0}, {"run_seconds", 0}}};
    for (const auto& [name, run] : runs) {
        HS_ASSIGN(const Report report, within(name, profileOne(run, devices, console)));
        all.json["models"][name] = report.json;
        all.json["device"] = report.json["device"];
        all.json["samples"] = all.json["samples"].get<std::uint64_t>() + report.json["samples"].get<std::uint64_t>();
        all.json["run_seconds"] = all.json["run_seconds"].get<double>() + report.json["run_seconds"].get<double>();
        all.text += report.text;
    }
    console.result(all.json, all.text);
    return {};
}

Result<> runMerge(const Arguments& arguments, Console& console) {
    HS_ASSIGN(Profile merged, loadProfile(arguments.profiles.front()));
    for (auto path = arguments.profiles.begin() + 1; path != arguments.profiles.end(); ++path) {
        if (std::any_of(arguments.profiles.begin(), path,
                        [&](const fs::path& earlier) { return isSameFile(earlier, *path); }))
            return fail("{} is named twice, which would count its samples twice", path->string());
        HS_ASSIGN(const Profile profile, loadProfile(*path));
        HS_TRY(within("cannot merge " + path->string(), mergeProfile(merged, profile)));
    }
    // Without the model at hand, its files cannot be told from others.
    if (std::error_code ignored; fs::exists(arguments.output, ignored) &&
                                 fs::file_size(arguments.output, ignored) > 0 &&
                                 kindOf(arguments.output) != FileKind::Profile)
        return fail("{} exists and is no profile, so it is not overwritten; choose another name",
                    arguments.output.string());
    HS_TRY(saveProfile(merged, arguments.output));
    const Report report = reportOn(merged, arguments.output);
    console.result(report.json, report.text);
    return {};
}

Result<> runRanges(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const ModelPtr model, loadModel(arguments.model, console.job()));
    HS_TRY(checkOutput(*model, arguments, arguments.csv));
    HS_TRY(checkOutput(*model, arguments, arguments.modelExplorer));
    HS_ASSIGN(const RangeTable ranges, loadRanges(*model, arguments, console));
    if (!arguments.csv.empty())
        HS_TRY(writeWholeFile(arguments.csv, rangesToCsv(*model, ranges)));
    if (!arguments.modelExplorer.empty())
        HS_TRY(
            writeWholeFile(arguments.modelExplorer, rangesToModelExplorer(*model, ranges, arguments.plan.threshold)));

    const Profile run = ranges.run.value_or(Profile());
    Json json = runToJson(run);
    json["never_ran"] = run.neverRan;
    Json& tensors = json["tensors"] = Json::object();
    std::vector<std::vector<std::string>> rows{{"MIN", "MAX", "NAN", "INF", "TENSOR"}};
    for (const ValueId value : model->values.ids()) {
        if (const auto& tensor = ranges.tensors[value]) {
            const Range& range = tensor->range;
            const std::string& id = model->values[value].id;
            const auto shown = [&](float number) { return range.hasFinite() ? formatNumber(number) : "-"; };
            tensors[id] = tensorToJson(*tensor);
            rows.push_back(
                {shown(range.min), shown(range.max), std::to_string(range.nan), std::to_string(range.inf), id});
        }
    }
    console.result(std::move(json), formatted("{}\nFrom {}\n", formatTable(rows), describeRun(run)));
    return {};
}

} // namespace halfscope::cli
