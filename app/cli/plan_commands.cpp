#include "app/cli/commands.h"

#include "core/base/text.h"
#include "core/precision/block_list_file.h"
#include "core/reader/load_model.h"
#include "core/writer/export_model.h"

namespace halfscope::cli {
namespace {

/// Later files beat earlier ones, and flags beat files.
Result<PlanOptions> gatherOptions(const Subject& subject, const Arguments& arguments, Console& console) {
    PlanOptions options = arguments.plan;
    for (const std::filesystem::path& path : arguments.blockListFiles | std::views::reverse) {
        HS_ASSIGN(LoadedBlockList loaded, loadBlockList(path, *subject.model, subject.scopes));
        console.warn(loaded.notices);
        options.blockList.merge(loaded.rules);
    }
    return options;
}

std::string describeSource(const RangeTable& ranges) {
    return ranges.run ? std::format("Ranges from {}\n", describeRun(*ranges.run)) : "";
}

} // namespace

Result<Planned> loadPlan(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const SubjectPtr subject, loadSubject(arguments.model, console.job()));
    const Model& model = *subject->model;
    if (arguments.command == Command::Convert || arguments.command == Command::Script)
        HS_TRY(checkOutput(model, arguments));
    // The export fails on these with the same words, and measures the weights as it writes them.
    const bool exports = arguments.command == Command::Convert;
    const bool isComplete = requireComplete(model).has_value();
    if (isComplete || !exports)
        console.warn(model.notices);
    HS_ASSIGN(RangeTable ranges, loadRanges(model, arguments, console));
    HS_ASSIGN(const PlanOptions options, gatherOptions(*subject, arguments, console));
    HS_TRY(resolveRules(model, subject->scopes, options.blockList));
    if (isComplete && !exports)
        HS_TRY(scanWeights(model, ranges, console.job()));
    HS_ASSIGN(const PlanPtr plan, makePlan(subject, ranges, options));
    return Planned{plan, std::move(ranges)};
}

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
        const std::string kind(risk.kind == RiskKind::None ? "user" : keyOf(risk.kind));
        const std::string reason =
            decision.cause == Cause::Rule ? explain(plan, id) : explain(plan.model(), plan.risks, id);
        nodes.push_back({{"name", node.name},
                         {"id", node.id},
                         {"op", node.op},
                         {"kind", kind},
                         {"blocked", isBlocked},
                         {"reason", reason}});
        const char* unblocked = risk.blocks ? "allowed" : "warning";
        rows.push_back({isBlocked ? "blocked" : unblocked, kind, printable(node.op), node.id + ": " + reason});
    }
    console.warn(plan.warnings);
    console.result(
        {{"nodes", nodes}, {"threshold", plan.options.threshold}, {"profiled", planned.ranges.run.has_value()}},
        (nodes.empty() ? "No node is known to be at risk.\n" : formatTable(rows) + "\n") +
            describeSource(planned.ranges));
    return {};
}

Result<> runConvert(const Arguments& arguments, Console& console) {
    HS_ASSIGN(Planned planned, loadPlan(arguments, console));
    HS_ASSIGN(const Exported exported,
              exportModel(planned.plan, std::move(planned.ranges), arguments.output, console.job()));
    const PlanTotals& totals = exported.plan->totals;
    std::vector<std::string> files;
    std::ranges::transform(exported.files, std::back_inserter(files), [](const auto& path) { return path.string(); });
    console.warn(exported.warnings);
    console.result({{"casts", totals.casts},
                    {"casts_added", totals.addedCasts},
                    {"casts_removed", totals.removedCasts},
                    {"half_nodes", totals.halfNodes},
                    {"full_nodes", totals.fullNodes},
                    {"blocked_nodes", totals.blockedNodes},
                    {"weight_bytes", totals.weightBytes},
                    {"files", files}},
                   std::format("Wrote {}\n{} in float16, {} in float32 ({} blocked), {} added, {} of weights\n{}",
                               join(files, " and "), countOf(totals.halfNodes, "node"), formatCount(totals.fullNodes),
                               formatCount(totals.blockedNodes), countOf(totals.addedCasts, "Cast"),
                               formatBytes(totals.weightBytes), describeSource(exported.ranges)));
    return {};
}

Result<> runScript(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const Planned planned, loadPlan(arguments, console));
    HS_TRY(saveScript(*planned.plan, arguments.format, arguments.output));
    const std::size_t blocked = planned.plan->totals.blockedNodes;
    console.warn(planned.plan->warnings);
    console.result({{"blocked_nodes", blocked}, {"files", {arguments.output.string()}}},
                   std::format("Wrote {}, which blocks {}\n", arguments.output.string(), countOf(blocked, "node")));
    return {};
}

} // namespace halfscope::cli
