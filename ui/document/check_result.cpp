#include "ui/document/check_result.h"

#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "ui/document/cli_flags.h"
#include "ui/document/own_folders.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

constexpr const char* reportName = "report.html";

std::string textAt(const Json& json, const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
}

Proof proofIn(const Json& json) {
    for (const Proof proof : {Proof::Proven, Proof::Unproven})
        if (json.at("verdict") == keyOf(proof))
            return proof;
    return Proof::Failed;
}

/// The first to make NaN or infinity, or else the one that adds the most error.
std::string brokenNodeIn(const Json& model) {
    for (const char* key : {"first_nonfinite_in_original", "first_zeroed"})
        if (std::string id = textAt(model, key); !id.empty())
            return id;
    const Json& nodes = model.at("node_errors");
    const auto growthOf = [](const Json& node) {
        return node.at("growth").is_null() ? Verdict::infinity : node.at("growth").get<double>();
    };
    return nodes.empty() ? "" : textAt(*std::ranges::max_element(nodes, {}, growthOf), "id");
}

Result<> readPlan(Json model, CheckResult& result) {
    HS_ASSIGN(Project judged, loadProject(textAt(model, "project")));
    HS_ASSIGN(const std::string profile, readWholeFile(judged.profile));
    judged.inputs = result.project.inputs; // The file has their paths with links resolved.
    result.project = std::move(judged);
    result.project.profile = newProfilePath();
    HS_TRY(writeWholeFile(result.project.profile, profile));
    result.unseenGroups = model.at("held_out_groups");
    result.fullNodes = model.at("blocked_nodes");
    result.sourceBytes = model.at("source_weight_bytes");
    result.bytes = model.at("weight_bytes");
    if (!model.at("speed_up").is_null())
        result.speedUp = model["speed_up"].get<double>();
    if (!model.contains("node_errors"))
        return {};
    result.figure = textAt(model, "worst_figure");
    result.isEmulated = model.at("emulated");
    if (result.proof == Proof::Failed)
        result.brokenNode = brokenNodeIn(model);
    model["nodes"] = model["node_errors"];
    result.verdictJson = dumpJson(model);
    return {};
}

Result<CheckResultPtr> readModel(const Json& model, CheckResult result) {
    result.proof = proofIn(model);
    result.reason = model.at("reason");
    for (const Json& fact : model.at("facts"))
        result.facts.push_back({.label = fact.at("label"), .text = fact.at("text")});
    if (model.at("delivery") == "converted")
        HS_TRY(readPlan(model, result));
    else
        result.delivery = model["delivery"] == "copied" ? Delivery::Kind::Copied : Delivery::Kind::LeftOut;
    return std::make_shared<CheckResult>(std::move(result));
}

} // namespace

bool CheckResult::isAbout(const Project& other) const {
    return project.options == other.options && project.fusion == other.fusion && project.profile == other.profile &&
           project.errorLimit == other.errorLimit && project.inputs.inEffect() == other.inputs.inEffect();
}

Project CheckResult::appliedTo(Project own) const {
    own.options = project.options;
    own.fusion = project.fusion;
    own.profile = project.profile;
    return own;
}

CheckBasis::CheckBasis(std::vector<std::filesystem::path> modelFiles, const InputChoice& chosen) : inputs(chosen) {
    const InputChoice used = chosen.inEffect();
    for (const auto* paths : {&used.files, &used.media})
        std::ranges::copy(*paths, std::back_inserter(modelFiles));
    files = FileWatch(std::move(modelFiles));
}

QStringList checkFlags(const ScratchFolder& folder) {
    return QStringList{"--save-projects=" + pathToQt(folder / "judged"), "--report=" + pathToQt(folder / reportName)} +
           pythonFlags() + runtimeFlags();
}

Result<CheckReport> readCheckReport(const std::string& json, const ScratchFolder& folder, const CheckBasis& basis) try {
    const Json all = Json::parse(json);
    CheckResult common{.project = {.inputs = basis.inputs},
                       .remarks = all.at("remarks"),
                       .warnings = all.at("warnings"),
                       .files = basis.files};
    HS_ASSIGN(common.report, readWholeFile(folder / reportName));
    CheckReport report{.proof = proofIn(all), .reason = all.at("reason"), .isWritten = !all.at("files").empty()};
    for (const char* key : {"models", "not_converted"}) {
        for (const auto& [name, model] : all.at(key).items()) {
            HS_ASSIGN(report.models[name], readModel(model, common));
        }
    }
    return report;
} catch (const Json::exception&) {
    return fail("the result of the check cannot be read");
}

} // namespace halfscope::ui
