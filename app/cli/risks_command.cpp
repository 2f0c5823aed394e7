#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/brief_text.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/findings/survey.h"

namespace halfscope::cli {
namespace {

std::string kindOf(const Plan& plan, NodeId node) {
    RiskKind kind = plan.risks.ofNode[node].kind;
    if (kind == RiskKind::None && plan.inherited.contains(node))
        kind = plan.inherited.at(node).kind;
    return std::string(kind == RiskKind::None ? "user" : keyOf(kind));
}

Json toJson(const Model& model, const Jump& jump) {
    return {
        {"module", jump.module}, {"node", model.nodes[jump.maker].id}, {"before", jump.before}, {"after", jump.after}};
}

Json toJson(const Model& model, const Finding& finding) {
    const auto idOf = [&](NodeId node) { return node == none<NodeId> ? Json() : Json(model.nodes[node].id); };
    Json jumps = Json::array();
    for (const Jump& jump : finding.chain)
        jumps.push_back(toJson(model, jump));
    return {
        {"cause", keyOf(finding.cause)},
        {"state", keyOf(finding.state)},
        {"title", finding.title},
        {"sentence", finding.sentence},
        {"origin", idOf(finding.origin)},
        {"place", finding.place},
        {"first", idOf(finding.first)},
        {"jumps", jumps},
        {"nodes", finding.nodes.size()},
        {"kept", finding.keptNodes},
        {"peak", finding.peak > 0 ? Json(finding.peak) : Json()},
        {"time_share", finding.timeShare ? finiteOrNull(*finding.timeShare) : Json()},
        {"remedy",
         {{"kind", keyOf(finding.remedy.kind)}, {"on", finding.remedy.isOn}, {"fuse", finding.remedy.fusionRules}}}};
}

std::string describeFindings(const std::vector<Finding>& findings) {
    std::string text;
    int number = 0;
    for (const Finding& finding : findings) {
        const std::string cost = finding.describeCost();
        text += formatted("{:2}. {} [{}]\n    {}\n", ++number, finding.title,
                          lowerCase(finding.describeState()) + (cost.empty() ? "" : " · " + cost), finding.sentence);
        if (const std::optional<Jump>& jump = finding.jump)
            text += formatted("    Born in {}, where the stream jumps from {} to {} ({}).\n", jump->module,
                              formatBrief(jump->before), formatBrief(jump->after), jump->describeFactor());
        if (finding.first != none<NodeId>)
            text += formatted("    First at {}.\n", finding.firstPlace);
        else if (finding.origin != none<NodeId>)
            text += formatted("    See {}.\n", finding.place);
    }
    return findings.empty() ? text : text + "\n";
}

class RisksCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::Scan, console));
        const RangeTable& ranges = *conversion->result->ranges;
        const Plan& plan = *conversion->plan;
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
            nodes.push_back(
                {{"name", node.name},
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
        const WorkPtr work = countWork(plan.model(), ranges, {}).value_or(nullptr);
        HS_ASSIGN(const SurveyPtr found, survey(conversion, work.get(), nullptr, Trials::Run, console.job()));
        Json findings = Json::array();
        for (const Finding& finding : found->findings)
            findings.push_back(toJson(*conversion->source->model, finding));
        console.warn(plan.warnings);
        console.result({{"findings", findings},
                        {"nodes", nodes},
                        {"threshold", plan.options.threshold},
                        {"profiled", ranges.run.has_value()},
                        {"random_inputs", ranges.run && ranges.run->hasRandomInputs}},
                       describeFindings(found->findings) +
                           (nodes.empty() ? "No node is known to be at risk.\n" : formatTable(rows) + "\n") +
                           describeSource(ranges));
        return {};
    }

private:
    PlanFlags m_plan;
};

} // namespace

CommandPtr makeRisksCommand() {
    return std::make_unique<RisksCommand>();
}

} // namespace halfscope::cli
