#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"

namespace halfscope::cli {
namespace {

std::string kindOf(const Plan& plan, NodeId node) {
    RiskKind kind = plan.risks.ofNode[node].kind;
    if (kind == RiskKind::None && plan.inherited.contains(node))
        kind = plan.inherited.at(node).kind;
    return std::string(kind == RiskKind::None ? "user" : keyOf(kind));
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
        console.warn(plan.warnings);
        console.result({{"nodes", nodes},
                        {"threshold", plan.options.threshold},
                        {"profiled", ranges.run.has_value()},
                        {"random_inputs", ranges.run && ranges.run->hasRandomInputs}},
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
