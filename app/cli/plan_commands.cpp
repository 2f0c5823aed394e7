#include "app/cli/commands.h"

#include "app/cli/loading.h"
#include "core/base/text.h"
#include "core/placement/reasons.h"
#include "core/precision/block_list_file.h"
#include "core/ranges/range_json.h"
#include "core/reader/load_model.h"
#include "core/writer/export_model.h"

namespace halfscope::cli {
namespace {

std::string describeFusion(const Planned& planned) {
    if (!planned.fusion)
        return {};
    const std::string effect = describe(planned.fusion->effectOf(nullptr));
    return formatted("{} became {}{}{}\n", countOf(planned.sourcePlan().model().nodes.size(), "node"),
                     formatCount(planned.plan->model().nodes.size()), effect.empty() ? "" : "; ", effect);
}

std::string kindOf(const Plan& plan, NodeId node) {
    if (const RiskKind kind = plan.risks.ofNode[node].kind; kind != RiskKind::None)
        return std::string(keyOf(kind));
    const auto inherited = plan.options.inherited.find(plan.model().nodes[node].id);
    return inherited == plan.options.inherited.end() || inherited->second.kind.empty() ? "user"
                                                                                       : inherited->second.kind;
}

std::string describeSource(const RangeTable& ranges) {
    return ranges.run ? formatted("Ranges from {}\n", describeRun(*ranges.run)) : "";
}

} // namespace

Result<> runRisks(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const Planned planned, loadPlan(arguments, console));
    const Plan& plan = *planned.plan;
    Json nodes = Json::array();
    std::vector<std::vector<std::string>> rows{{"STATE", "KIND", "OP", "NODE: REASON"}};
    for (const NodeId id : plan.model().nodes.ids()) {
        const Node& node = plan.model().nodes[id];
        const NodePlan& decision = plan.nodes[id];
        const Risk& risk = plan.risks.ofNode[id];
        if (risk.kind == RiskKind::None && !decision.isBlocked())
            continue;
        const bool isBlocked = decision.isBlocked() || (risk.blocks && decision.precision != Precision::Half);
        const std::string kind = kindOf(plan, id);
        const std::string reason = decision.cause == Cause::Rule || risk.kind == RiskKind::None
                                       ? explain(plan, id)
                                       : explain(plan.model(), plan.risks, id);
        const std::optional<double> headroom = headroomOf(plan.risks, id);
        nodes.push_back({{"name", node.name},
                         {"id", node.id},
                         {"op", node.op},
                         {"kind", kind},
                         {"blocked", isBlocked},
                         {"reason", reason},
                         {"headroom", headroom ? finiteOrNull(*headroom) : Json()},
                         {"origin", risk.origin == none<NodeId> ? Json() : Json(plan.model().nodes[risk.origin].id)}});
        const char* unblocked = risk.blocks ? "allowed" : "warning";
        rows.push_back({isBlocked ? "blocked" : unblocked, kind, printable(node.op), node.id + ": " + reason});
    }
    console.warn(plan.warnings);
    console.result({{"nodes", nodes},
                    {"threshold", plan.options.threshold},
                    {"profiled", planned.ranges.run.has_value()},
                    {"random_inputs", planned.ranges.run && planned.ranges.run->hasRandomInputs}},
                   (nodes.empty() ? "No node is known to be at risk.\n" : formatTable(rows) + "\n") +
                       describeSource(planned.ranges));
    return {};
}

Result<> runConvert(const Arguments& arguments, Console& console) {
    HS_ASSIGN(Planned planned, loadPlan(arguments, console));
    console.warn(placementWarnings(planned.plan->model(), predictPlacement(*planned.plan)));
    HS_ASSIGN(const Exported exported,
              exportModel(planned.plan, std::move(planned.ranges), arguments.output, console.job()));
    const PlanTotals& totals = exported.plan->totals;
    std::vector<std::string> files;
    std::ranges::transform(exported.files, std::back_inserter(files), [](const auto& path) { return path.string(); });
    console.warn(exported.warnings);
    console.result(
        {{"casts", totals.casts},
         {"casts_added", totals.addedCasts},
         {"casts_removed", totals.removedCasts},
         {"half_nodes", totals.halfNodes},
         {"full_nodes", totals.fullNodes},
         {"blocked_nodes", totals.blockedNodes},
         {"weight_bytes", totals.weightBytes},
         {"nodes", exported.plan->model().nodes.size()},
         {"release", exported.plan->options.release},
         {"files", files}},
        formatted("Wrote {}\n{} in {}, {} in float32 ({} blocked), {} added, {} of weights\n{}", join(files, " and "),
                  countOf(totals.halfNodes, "node"), exported.plan->half->name, formatCount(totals.fullNodes),
                  formatCount(totals.blockedNodes), countOf(totals.addedCasts, "Cast"), formatBytes(totals.weightBytes),
                  describeFusion(planned) + describeSource(exported.ranges) + describeRelease(*exported.plan) + "\n"));
    return {};
}

Result<> runScript(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const Planned planned, loadPlan(arguments, console));
    HS_TRY(saveScript(planned, arguments.format, arguments.output));
    const bool isOurs = arguments.format == ScriptFormat::Command;
    const std::size_t blocked = (isOurs ? *planned.plan : planned.sourcePlan()).totals.blockedNodes;
    if (planned.fusion && !isOurs)
        console.warn({{"only --format command carries fusions; this file is for the model without them"}});
    console.warn(planned.plan->warnings);
    console.result({{"blocked_nodes", blocked}, {"files", {arguments.output.string()}}},
                   formatted("Wrote {}, which blocks {}\n", arguments.output.string(), countOf(blocked, "node")));
    return {};
}

} // namespace halfscope::cli
