// Works back from the outputs to what each value tolerates, and blocks the nodes at which the format falls short.

#include "core/ops/op_traits.h"
#include "core/risk/risk_rules.h"
#include "core/risk/tolerance.h"

namespace halfscope {
namespace {

/// Tolerances are worst cases, and a trained product is where the speed is. It gives way only if they are missed by
/// far.
constexpr double graceOfTrainedProducts = 16;

class NeedsAnalysis {
public:
    NeedsAnalysis(const Model& model, const RangeTable& ranges, Risks& risks)
        : m_model(model), m_risks(risks), m_facts(gatherFacts(model, ranges)), m_rules(model, m_facts, *risks.format),
          m_tolerated(model.values.size(), m_rules.ordinary()) {}

    void run() {
        for (const ValueId output : m_model.graphs[mainGraph].outputs)
            m_tolerated[output].tighten(m_rules.ofOutput(output));
        for (int sweep = sweepsFor(m_model); sweep > 0; --sweep)
            visit(mainGraph);
        for (const auto* ends : {&m_model.graphs[mainGraph].inputs, &m_model.graphs[mainGraph].outputs})
            for (const ValueId value : *ends)
                if (judge(value, m_tolerated[value]).blocks)
                    m_risks.exactEnds.insert(value);
    }

private:
    [[nodiscard]] Risk judge(ValueId value, const Tolerance& tolerance, double grace = 1) const {
        if (!isFloat32(m_model, value))
            return {};
        Risk risk{.kind = RiskKind::Underflow, .blocks = true, .value = value, .asker = tolerance.asker};
        if (const double lost = m_rules.lostMagnitude(value, tolerance); lost > 0) {
            risk.magnitude = static_cast<float>(lost);
            return risk;
        }
        risk.kind = tolerance.kind;
        risk.magnitude = static_cast<float>(m_facts[value].peak());
        risk.coarseness = static_cast<float>(m_rules.coarseness(value, tolerance));
        return risk.coarseness > grace ? risk : Risk();
    }

    void note(NodeId node, const Risk& risk) {
        if (risk.blocks)
            m_risks.note(node, risk);
    }

    void visit(GraphId graph) {
        for (const NodeId id : m_model.graphs[graph].nodes | std::views::reverse) {
            if (m_model.nodes[id].bodies.empty())
                visitNode(id);
            else
                visitOwner(id);
        }
    }

    void visitOwner(NodeId id) {
        const std::vector<Handover> handovers = handoversOf(m_model, m_model.nodes[id]);
        const auto handBack = [&] {
            for (const Handover& handover : handovers) {
                m_tolerated[handover.from].tighten(m_tolerated[handover.to]);
                note(id, judge(handover.to, m_tolerated[handover.to]));
            }
        };
        handBack();
        for (const GraphId body : m_model.nodes[id].bodies)
            visit(body);
        handBack();
    }

    void visitNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        if (node.is("Constant")) // It is stored as its readers want it.
            return;
        const Sensitivity sensitivity = sensitivityOf(node);
        const auto isWeight = [&](ValueId input) { return isFixed(m_model, input); };
        const bool appliesWeights =
            sensitivity == Sensitivity::Product && std::ranges::any_of(present(node.inputs), isWeight);
        Tolerance result = m_rules.ordinary();
        for (const ValueId output : present(node.outputs)) {
            const bool isTrained = appliesWeights && m_facts[output].source == Source::Learned;
            note(id, judge(output, m_tolerated[output], isTrained ? graceOfTrainedProducts : 1));
            result.tighten(m_tolerated[output]);
        }
        result.isDivisor = result.isDivisor && has(node, Trait::MovesData);
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            if (!carriesData(m_model, node, slot) || !isFloat(m_model.values[input].type.element) ||
                node.output(0) == none<ValueId>)
                continue;
            const Tolerance wanted = m_rules.ofInput(id, slot, result);
            m_tolerated[input].tighten(wanted);
            // A Resize may itself be half, since its scales keep their own type.
            if (sensitivity != Sensitivity::Resamples || slot == 0)
                note(id, judge(input, wanted));
        }
    }

    const Model& m_model;
    Risks& m_risks;
    FactsTable m_facts;
    Tolerances m_rules;
    IdVector<ValueId, Tolerance> m_tolerated;
};

} // namespace

void findPrecisionNeeds(const Model& model, const RangeTable& ranges, Risks& risks) {
    NeedsAnalysis(model, ranges, risks).run();
}

} // namespace halfscope
