#include "core/convert/project.h"

#include "core/base/json_numbers.h"
#include "core/base/paths.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/convert/input_json.h"
#include "core/convert/rule_json.h"
#include "core/rewrite/fusion/registry.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr SavedFormat format{"halfscope-project", "project", 3};

/// With its links resolved, so that ".." means the same to us as to the system.
fs::path folderOf(const fs::path& path) {
    return resolved(absolutePath(path).parent_path());
}

Result<> checkProjectKeys(const Json& json) {
    HS_TRY(checkKeys(json, "a project",
                     {"format", "version", "model", "profile", "threshold", "io", "converts_io", "to", "release",
                      "keeps_kernels", "fusion", "block", "allow", "pins", "onnx_mlir", "inputs", "max_error"}));
    HS_TRY(checkKeysAt(json, "model", {"path", "fingerprint"}));
    return checkKeysAt(json, "fusion",
                       {"rules", "target", "raises_opset", "skipped", "dequantized", "only_match", "rescales",
                        "packs_for_cuda", "chosen"});
}

FusionOptions readFusion(const Json& json) {
    FusionOptions fusion;
    fusion.rules = json.value("rules", fusion.rules);
    fusion.raisesOpset = json.value("raises_opset", false);
    fusion.rescales = json.value("rescales", false);
    fusion.packsForCuda = json.value("packs_for_cuda", true);
    fusion.skipped = json.value("skipped", fusion.skipped);
    fusion.onlyMatch = json.value("only_match", "");
    if (json.contains("dequantized")) {
        fusion.dequantized.clear();
        for (const std::int32_t type : wholeNumbers<std::int32_t>(json["dequantized"]))
            fusion.dequantized.insert(static_cast<ElementType>(type));
    }
    return fusion;
}

/// Version 1 had only the rules, the threshold and "io".
Result<PlanOptions> readOptions(const Json& json) {
    const std::string ends = lowerCase(json.value("io", "keep"));
    if (ends != "keep" && ends != "convert")
        return fail("'io' must be keep or convert");
    HS_ASSIGN(BlockList rules, readRules(json));
    PlanOptions options{std::move(rules), json.at("threshold"), ends == "convert"};
    const std::optional<Format> target = formatWithKey(json.value("to", "fp16"));
    if (!target)
        return fail("'to' must be fp16, bf16 or fp32");
    options.format = *target;
    options.convertsEnd = json.value("converts_io", options.convertsEnd);
    options.release = json.value("release", options.release);
    options.keepsKernels = json.value("keeps_kernels", true);
    HS_ASSIGN(options.pins, readPins(json));
    options.target = json.value("fusion", Json::object()).value("target", options.target);
    if (std::ranges::count(Target::keys(), options.target) == 0)
        return fail("'target' must be one of {}",
                    join(std::vector<std::string>(Target::keys().begin(), Target::keys().end()), ", "));
    HS_TRY(checkThreshold(options.threshold, options.format));
    return options;
}

/// Returns a notice for each.
std::vector<std::string> dropUnknownEnds(PlanOptions& options, const Model& model) {
    std::vector<std::string> notices;
    std::erase_if(options.convertsEnd, [&](const auto& end) {
        const auto found = model.valueById.find(end.first);
        if (found != model.valueById.end() &&
            (model.values[found->second].isGraphInput || model.values[found->second].isGraphOutput))
            return false;
        notices.push_back(formatted("the project has a choice for '{}', which is no input or output of this model",
                                    printable(end.first)));
        return true;
    });
    return notices;
}

} // namespace

Result<> saveProject(const Project& project, const fs::path& path) {
    // The file's own name is not resolved: a model in the Hugging Face cache finds its data only through its link.
    const auto relative = [&](const fs::path& file) { return wayTo(folderOf(file) / file.filename(), folderOf(path)); };
    Json json = format.header();
    json["model"] = {{"path", relative(project.model)}, {"fingerprint", project.fingerprint}};
    json["profile"] = project.profile.empty() ? Json() : Json(relative(project.profile));
    json["threshold"] = project.options.threshold;
    json["io"] = project.options.convertsInterface ? "convert" : "keep";
    json["converts_io"] = project.options.convertsEnd;
    json["to"] = keyOf(project.options.format);
    json["release"] = project.options.release;
    json["keeps_kernels"] = project.options.keepsKernels;
    const FusionOptions& fusion = project.fusion;
    json["fusion"] = {
        {"rules", fusion.rules},           {"target", project.options.target},  {"raises_opset", fusion.raisesOpset},
        {"skipped", fusion.skipped},       {"dequantized", fusion.dequantized}, {"packs_for_cuda", fusion.packsForCuda},
        {"chosen", project.isFusionChosen}};
    json["inputs"] = inputsToJson(project.inputs, relative);
    json["max_error"] = project.errorLimit ? Json(*project.errorLimit) : Json();
    if (!fusion.onlyMatch.empty())
        json["fusion"]["only_match"] = fusion.onlyMatch;
    if (fusion.rescales)
        json["fusion"]["rescales"] = true;
    writeRules(project.options.blockList, json);
    writePins(project.options.pins, json);
    return writeWholeFile(path, dumpJson(json, 2) + "\n");
}

Result<Project> loadProject(const fs::path& path) {
    const auto resolve = [&](const Json& name) {
        return name.is_null() ? fs::path() : pathFrom(folderOf(path), name.get<std::string>());
    };
    HS_ASSIGN(const std::string text, readText(path));
    return within("cannot read " + path.string(), format.read(text, [&](const Json& json) -> Result<Project> {
        HS_TRY(checkProjectKeys(json));
        HS_ASSIGN(const PlanOptions options, readOptions(json));
        const Json fusion = json.value("fusion", Json::object());
        Project project{.model = resolve(json.at("model").at("path")),
                        .fingerprint = json.at("model").at("fingerprint"),
                        .profile = resolve(json.at("profile")),
                        .options = options,
                        .fusion = readFusion(fusion)};
        // Before version 3, only the user could choose a fusion, and there were no inputs and no limit.
        project.isFusionChosen = fusion.value("chosen", !project.fusion.rules.empty());
        project.predatesCheck = json.at("version") < 3;
        if (json.contains("inputs")) {
            HS_ASSIGN(project.inputs, readInputs(json["inputs"], resolve));
        }
        if (json.contains("max_error") && !json["max_error"].is_null())
            project.errorLimit = json["max_error"].get<double>();
        if (project.errorLimit.value_or(0) < 0)
            return fail("'max_error' must be a number from 0 up");
        return project;
    }));
}

std::vector<std::string> fitToModel(Project& project, const Subject& subject) {
    const Model& model = *subject.model;
    const bool isSameModel = std::exchange(project.fingerprint, model.fingerprint) == model.fingerprint;
    std::vector<std::string> notices = dropUnknownEnds(project.options, model);
    for (const std::string& name : project.fusion.rules)
        if (std::ranges::count(fusionRules(), name, &FusionRule::name) == 0)
            notices.push_back(formatted("the project chooses '{}', which is no fusion rule", printable(name)));
    BlockList& rules = project.options.blockList;
    if (rules.empty() || (isSameModel && resolveRules(model, subject.scopes, rules)))
        return notices;
    const Result<LoadedBlockList> adopted =
        adoptRules(std::exchange(rules, {}), "an earlier " + project.model.filename().string(), model, subject.scopes);
    if (adopted) {
        rules = adopted->rules;
        std::ranges::copy(adopted->notices, std::back_inserter(notices));
    } else {
        notices.push_back(adopted.error().message);
    }
    return notices;
}

Result<RangeTable> loadRanges(const Model& model, const fs::path& profile, const JobContext& job) {
    if (profile.empty())
        return constantRanges(model);
    HS_ASSIGN(const Profile loaded, loadProfile(profile));
    return within(profile.string(), profiledRanges(model, loaded, job));
}

} // namespace halfscope
