#include "core/hierarchy/leaves.h"

#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// What a value depends on, from the least to the most.
enum class Dependence : std::uint8_t { Constants, Shapes, Data };

/// Masks and position tables also come from shapes alone, but they are worth seeing.
bool looksLikeShape(const ValueType& type) {
    constexpr std::uint64_t longestShape = 8;
    if (type.shape && type.shape->size() > 1)
        return type.elementCount().value_or(UINT64_MAX) <= longestShape * 2;
    return !isFloat(type.element) || type.elementCount().value_or(UINT64_MAX) <= longestShape;
}

IdVector<NodeId, bool> findFolded(const Model& model, const OutlineOptions& options) {
    IdVector<ValueId, Dependence> dependence(model.values.size());
    for (const Graph& graph : model.graphs)
        for (const ValueId input : graph.inputs)
            dependence[input] = model.values[input].constant ? Dependence::Constants : Dependence::Data;
    IdVector<NodeId, bool> isFolded(model.nodes.size());
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const bool makesData =
            !node.bodies.empty() || has(node, Trait::Random) || (node.inputs.empty() && !node.is("Constant"));
        Dependence most = makesData ? Dependence::Data : Dependence::Constants;
        for (const ValueId input : present(node.inputs))
            most = std::max(most,
                            readsOnlyShape(node) ? std::min(dependence[input], Dependence::Shapes) : dependence[input]);
        bool isShape = most == Dependence::Shapes && options.foldsShapeArithmetic;
        bool isOutput = false;
        for (const ValueId output : present(node.outputs)) {
            dependence[output] = most;
            isShape = isShape && looksLikeShape(model.values[output].type);
            isOutput = isOutput || model.values[output].isGraphOutput;
        }
        isFolded[id] = !isOutput && (isShape || (most == Dependence::Constants && options.foldsConstants));
    }
    return isFolded;
}

class LeafFinder {
public:
    LeafFinder(const Model& model, const ScopeTree& scopes, const OutlineOptions& options)
        : m_model(model), m_options(options), m_isFolded(findFolded(model, options)),
          m_leaves{.scopes = scopes, .ownScopes = scopes.scopes.size()},
          m_leafOfValue(model.values.size(), none<LeafId>), m_leafOfNode(model.nodes.size(), none<LeafId>) {}

    Leaves run() {
        unfoldStrays();
        addGraph(mainGraph, rootScope);
        for (const ValueId output : m_model.graphs[mainGraph].outputs) {
            Leaf leaf{.kind = Item::Kind::Output, .value = output};
            connect(leaf, output, {none<NodeId>, 0});
            m_leaves.all.add(std::move(leaf));
        }
        for (const NodeId node : m_model.nodes.ids())
            if (m_isFolded[node])
                m_leaves.all[m_leafOfNode[m_host[node]]].folded.push_back(node);
        return std::move(m_leaves);
    }

private:
    /// A folded node goes with its first consumer. One that has none is shown after all.
    void unfoldStrays() {
        m_host = IdVector<NodeId, NodeId>(m_model.nodes.size(), none<NodeId>);
        for (const NodeId id : m_model.nodes.ids() | std::views::reverse) {
            for (const ValueId output : present(m_model.nodes[id].outputs))
                for (const Use& use : m_model.values[output].uses)
                    m_host[id] = std::min(m_host[id], m_host[use.node]);
            m_isFolded[id] = m_isFolded[id] && m_host[id] != none<NodeId>;
            if (!m_isFolded[id])
                m_host[id] = id;
        }
    }

    void addGraph(GraphId id, ScopeId scope) {
        const Graph& graph = m_model.graphs[id];
        for (const ValueId input : graph.inputs)
            if (!m_model.values[input].constant)
                m_leafOfValue[input] = m_leaves.all.add({.kind = Item::Kind::Input, .value = input, .scope = scope});
        for (const NodeId node : graph.nodes)
            if (!m_isFolded[node])
                addNode(node);
    }

    void addNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        Leaf leaf{.node = id, .scope = m_leaves.scopes.scopeOf[id]};
        for (const GraphId body : node.bodies) {
            addGraph(body, m_leaves.scopes.scopeOfGraph[body]);
            for (const ValueId output : m_model.graphs[body].outputs)
                connect(leaf, output, {none<NodeId>, 0});
        }
        for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot)
            if (node.inputs[slot] != none<ValueId>)
                connect(leaf, node.inputs[slot], {id, slot});
        m_leafOfNode[id] = m_leaves.all.add(std::move(leaf));
        for (const ValueId output : present(node.outputs))
            m_leafOfValue[output] = m_leafOfNode[id];
    }

    void connect(Leaf& leaf, ValueId id, Use use) {
        const Value& value = m_model.values[id];
        const bool isWeight = value.constant && value.producer == none<NodeId>;
        if (isWeight && m_leafOfValue[id] == none<LeafId> && (!m_options.foldsConstants || value.isGraphOutput))
            m_leafOfValue[id] = m_leaves.all.add({.kind = Item::Kind::Weight, .value = id, .scope = leaf.scope});
        if (m_leafOfValue[id] != none<LeafId>)
            leaf.inputs.push_back({m_leafOfValue[id], id, use});
    }

    const Model& m_model;
    const OutlineOptions& m_options;
    IdVector<NodeId, bool> m_isFolded;
    IdVector<NodeId, NodeId> m_host;
    Leaves m_leaves;
    IdVector<ValueId, LeafId> m_leafOfValue;
    IdVector<NodeId, LeafId> m_leafOfNode;
};

} // namespace

Leaves findLeaves(const Model& model, const ScopeTree& scopes, const OutlineOptions& options) {
    return LeafFinder(model, scopes, options).run();
}

} // namespace halfscope
