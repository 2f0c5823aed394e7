#include "core/model/op_traits.h"
#include "core/model/protos.h"
#include "core/precision/plan_stages.h"

namespace halfscope {
namespace {

/// A larger lookup table is not kept in float32 for the sake of the rows read from it.
constexpr std::uint64_t largestFullTable = std::uint64_t{1} << 20;

NodePlan decideAlone(const Plan& plan, NodeId id) {
    const Model& model = plan.model();
    const Support support = plan.subject->support.of(id);
    if (support == Support::NoFloat32) {
        const auto isHalf = [&](ValueId value) { return precisionOf(model.values[value]) == Precision::Half; };
        return {std::ranges::any_of(present(model.nodes[id].outputs), isHalf) ? Precision::Half : Precision::Other};
    }
    const auto choice = plan.rules.choiceOf(id);
    if (choice == Choice::Block)
        return {Precision::Full, Cause::Rule};
    if (support != Support::Convertible)
        return {Precision::Full, Cause::Schema};
    if (choice)
        return {Precision::Half, Cause::Rule};
    return plan.risks.ofNode[id].blocks ? NodePlan{Precision::Full, Cause::Risk} : NodePlan{Precision::Half};
}

/// Consumers look through a Cast that loses nothing, and so share the Casts of its input.
void seeThroughCasts(Plan& plan) {
    const Model& model = plan.model();
    for (const ValueId value : model.values.ids())
        plan.values[value].origin = value;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("Cast") || !node.schema || node.input(0) == none<ValueId> || node.output(0) == none<ValueId> ||
            plan.rules.choiceOf(id) == Choice::Block)
            continue;
        const Value& output = model.values[node.output(0)];
        const bool widens =
            precisionOf(output) == Precision::Full && precisionOf(model.values[node.input(0)]) == Precision::Half;
        if (!widens && !isIdleCast(model, node))
            continue;
        plan.values[node.output(0)].origin = plan.values[node.input(0)].origin;
        if (!output.isGraphOutput)
            plan.nodes[id] = {Precision::Other, Cause::DoesNothing};
    }
}

/// Widens nodes that float32 neighbours leave no better choice. Nodes only ever go from half to full.
class Widener {
public:
    explicit Widener(Plan& plan) : m_plan(plan), m_model(plan.model()) {}

    void run() {
        do {
            m_hasChanged = false;
            widenSequences();
            findExactValues();
            widenMovers();
            widenOwners();
        } while (m_hasChanged && hasTies());
    }

private:
    [[nodiscard]] bool isFull(NodeId node) const { return m_plan.nodes[node].precision == Precision::Full; }

    /// Without bodies or sequences, one pass settles everything.
    [[nodiscard]] bool hasTies() const { return m_model.graphs.size() > 1 || m_hasSequences; }

    bool widen(NodeId node, Cause cause) {
        if (m_plan.nodes[node].precision != Precision::Half || m_plan.subject->support.of(node) != Support::Convertible)
            return false;
        m_plan.nodes[node] = {Precision::Full, cause};
        m_hasChanged = true;
        return true;
    }

    /// The nodes whose types must agree with the container's.
    [[nodiscard]] std::vector<NodeId> handlersOf(ValueId id) const {
        const Value& value = m_model.values[id];
        std::vector<NodeId> nodes{value.producer};
        for (const Use& use : value.uses)
            nodes.push_back(use.node);
        if (value.isGraphInput || value.isGraphOutput)
            nodes.push_back(m_model.graphs[value.graph].owner);
        std::erase(nodes, none<NodeId>);
        return nodes;
    }

    void widenSequences() {
        const auto widenAround = [&](ValueId id) {
            const Value& value = m_model.values[id];
            if (value.type.isTensor() || precisionOf(value) != Precision::Full)
                return;
            m_hasSequences = true;
            const std::vector<NodeId> handlers = handlersOf(id);
            const bool isPublic = value.graph == mainGraph && (value.isGraphInput || value.isGraphOutput);
            if (isPublic || std::ranges::any_of(handlers, [&](NodeId node) { return isFull(node); }))
                for (const NodeId node : handlers)
                    widen(node, Cause::Sequence);
        };
        // Once each way, so that a long chain settles in one round.
        std::ranges::for_each(m_model.values.ids(), widenAround);
        std::ranges::for_each(m_model.values.ids() | std::views::reverse, widenAround);
    }

    /// It rounds nothing of its own accord, and nobody asked for it to be float16.
    [[nodiscard]] bool isFlexible(NodeId id) const {
        const Node& node = m_model.nodes[id];
        if (m_plan.nodes[id] != NodePlan{Precision::Half} || m_plan.subject->support.of(id) != Support::Convertible)
            return false;
        const auto* table =
            node.is("Gather") && node.input(0) != none<ValueId> ? m_model.values[node.input(0)].constant : nullptr;
        return (movesData(node) || isAnyOf(node, {"Cast", "ConstantOfShape"})) &&
               (!table || byteSizeOf(*table) <= largestFullTable);
    }

    [[nodiscard]] bool hasExactInputs(const Node& node) const {
        return node.is("Cast") || std::ranges::all_of(present(node.inputs), [&](ValueId input) {
                   return m_isExact[m_plan.values[input].origin];
               });
    }

    /// The values that can be had with all the bits that the source model gives them.
    void findExactValues() {
        m_isExact = IdVector<ValueId, bool>(m_model.values.size());
        for (const ValueId id : m_model.values.ids()) {
            const Value& value = m_model.values[id];
            if (value.constant || precisionOf(value) != Precision::Full)
                m_isExact[id] = precisionOf(value) != Precision::Half;
            else if (value.producer == none<NodeId>)
                m_isExact[id] = !value.isGraphInput || m_plan.atBoundary(value.graph, id) == Precision::Full;
            else
                m_isExact[id] = isFull(value.producer) ||
                                (isFlexible(value.producer) && hasExactInputs(m_model.nodes[value.producer]));
        }
    }

    void widenMovers() {
        m_isWantedFull = IdVector<ValueId, bool>(m_model.values.size());
        for (const GraphId graph : m_model.graphs.ids())
            for (const ValueId output : m_model.graphs[graph].outputs)
                m_isWantedFull[output] = m_plan.atBoundary(graph, output) == Precision::Full;
        for (const NodeId id : m_model.nodes.ids() | std::views::reverse) {
            const Node& node = m_model.nodes[id];
            const auto isWanted = [&](ValueId output) { return m_isWantedFull[output] && m_isExact[output]; };
            if (isFlexible(id) && std::ranges::any_of(present(node.outputs), isWanted))
                widen(id, Cause::SavesRounding);
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
                if (node.inputs[slot] != none<ValueId> && !m_plan.nodes[id].isRemoved() &&
                    m_plan.wanted(id, slot) == Precision::Full)
                    m_isWantedFull[m_plan.values[node.inputs[slot]].origin] = true;
        }
    }

    void widenOwners() {
        for (const Graph& body : m_model.graphs | std::views::drop(1)) {
            const auto isMadeFull = [&](ValueId output) {
                const Value& value = m_model.values[m_plan.values[output].origin];
                return precisionOf(value) == Precision::Full && !value.constant &&
                       m_isExact[m_plan.values[output].origin] &&
                       (value.producer == none<NodeId> || isFull(value.producer) || isBetweenFull(body.owner));
            };
            if (std::ranges::any_of(body.outputs, isMadeFull) ||
                std::ranges::any_of(body.inputs, [&](ValueId input) { return m_isWantedFull[input]; }))
                widen(body.owner, Cause::Body);
        }
    }

    [[nodiscard]] bool isBetweenFull(NodeId owner) const {
        return std::ranges::any_of(present(m_model.nodes[owner].outputs),
                                   [&](ValueId output) { return m_isWantedFull[output]; });
    }

    Plan& m_plan;
    const Model& m_model;
    IdVector<ValueId, bool> m_isExact;
    IdVector<ValueId, bool> m_isWantedFull;
    bool m_hasChanged = false;
    bool m_hasSequences = false;
};

} // namespace

void decidePrecisions(Plan& plan) {
    plan.values = IdVector<ValueId, ValuePlan>(plan.model().values.size());
    for (const NodeId node : plan.model().nodes.ids())
        plan.nodes.add(decideAlone(plan, node));
    seeThroughCasts(plan);
    Widener(plan).run();
}

} // namespace halfscope
