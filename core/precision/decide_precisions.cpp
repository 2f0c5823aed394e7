#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/precision/plan_stages.h"

namespace halfscope {
namespace {

/// A larger lookup table is not kept in float32 for the sake of the rows read from it.
constexpr std::uint64_t largestFullTable = std::uint64_t{1} << 20;

NodePlan decideAlone(const Plan& plan, NodeId id) {
    const Model& model = plan.model();
    const Support support = plan.support->of(id);
    if (support == Support::NoFloat32) {
        const auto isHalf = [&](ValueId value) { return plan.inSource(value) == Precision::Half; };
        return {std::ranges::any_of(present(model.nodes[id].outputs), isHalf) ? Precision::Half : Precision::Other};
    }
    const auto choice = plan.rules.choiceOf(id);
    if (choice == Choice::Block)
        return {Precision::Full, Cause::Rule};
    if (support != Support::Convertible)
        return {Precision::Full, Cause::Schema};
    if (plan.options.format == Format::Fp32)
        return {Precision::Full};
    if (choice)
        return {Precision::Half, Cause::Rule};
    if (plan.risks.ofNode[id].blocks)
        return {Precision::Full, Cause::Risk};
    if (plan.subject->wasBlocked[id])
        return {Precision::Full, Cause::Recorded};
    if (plan.pins.deviceOf(id) == Device::Cpu && !model.nodes[id].is("Constant"))
        return {Precision::Full, Cause::Pinned};
    return plan.options.keepsKernels && plan.support->losesKernel(id) ? NodePlan{Precision::Full, Cause::Kernel}
                                                                      : NodePlan{Precision::Half};
}

/// Consumers look through a Cast that loses nothing, and so share the Casts of its input.
void seeThroughCasts(Plan& plan) {
    const Model& model = plan.model();
    for (const ValueId value : model.values.ids())
        plan.values[value].origin = value;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("Cast") || !node.schema || node.input(0) == none<ValueId> || node.output(0) == none<ValueId> ||
            plan.rules.choiceOf(id) == Choice::Block || plan.subject->wasBlocked[id])
            continue;
        const Value& output = model.values[node.output(0)];
        const bool widens =
            plan.inSource(node.output(0)) == Precision::Full && plan.inSource(node.input(0)) == Precision::Half;
        // One that widens for a float32 output has to stay, so it serves the other float32 consumers too.
        const bool isNeeded = output.isGraphOutput && output.graph == mainGraph &&
                              plan.atBoundary(mainGraph, node.output(0)) == Precision::Full;
        if (widens ? isNeeded : !isIdleCast(model, node))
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
        if (m_plan.nodes[node].precision != Precision::Half || m_plan.support->of(node) != Support::Convertible)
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
            if (value.type.isTensor() || m_plan.inSource(id) != Precision::Full)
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
            if (value.constant || m_plan.inSource(id) != Precision::Full)
                m_isExact[id] = m_plan.inSource(id) != Precision::Half;
            else if (value.producer == none<NodeId>)
                m_isExact[id] = !value.isGraphInput || m_plan.atBoundary(value.graph, id) == Precision::Full;
            else
                m_isExact[id] = isFull(value.producer) ||
                                (isFlexible(m_plan, value.producer) && hasExactInputs(m_model.nodes[value.producer]));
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
            if (isFlexible(m_plan, id) && std::ranges::any_of(present(node.outputs), isWanted))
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
                return value.type.element == ElementType::Float32 && !value.constant &&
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

bool isFlexible(const Plan& plan, NodeId id) {
    const Node& node = plan.model().nodes[id];
    if (plan.nodes[id] != NodePlan{Precision::Half} || plan.support->of(id) != Support::Convertible)
        return false;
    const auto* table =
        node.is("Gather") && node.input(0) != none<ValueId> ? plan.model().values[node.input(0)].constant : nullptr;
    return (movesData(node) || isAnyOf(node, {"Cast", "ConstantOfShape"})) &&
           (!table || byteSizeOf(*table) <= largestFullTable);
}

void decidePrecisions(Plan& plan) {
    plan.values = IdVector<ValueId, ValuePlan>(plan.model().values.size());
    for (const NodeId node : plan.model().nodes.ids())
        plan.nodes.add(decideAlone(plan, node));
    seeThroughCasts(plan);
    Widener(plan).run();
}

} // namespace halfscope
