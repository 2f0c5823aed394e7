#include "core/extract/stretch.h"

#include "core/base/text.h"
#include "core/hierarchy/scopes.h"
#include "core/model/model_file.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// Whether each value is the same on every run, being a weight or computed from weights alone.
IdVector<ValueId, bool> findFixedValues(const Model& model) {
    IdVector<ValueId, bool> isFixed(model.values.size());
    for (const Graph& graph : model.graphs)
        for (const auto* weights : {&graph.initializers, &graph.sparseInitializers})
            for (const ValueId weight : *weights)
                isFixed[weight] = !model.values[weight].canBeFed;
    for (const Node& node : model.nodes)
        if (node.schema && node.bodies.empty() && !has(node, Trait::Random) &&
            std::ranges::all_of(present(node.inputs), [&](ValueId input) { return isFixed[input]; }))
            for (const ValueId output : present(node.outputs))
                isFixed[output] = true;
    return isFixed;
}

class StretchFinder {
public:
    explicit StretchFinder(const Model& model)
        : m_model(model), m_isFixed(findFixedValues(model)), m_isTaken(model.nodes.size()),
          m_isInnerGraph(model.graphs.size()) {}

    Result<Stretch> run(const std::vector<NodeId>& chosen) {
        std::vector<NodeId> outermost;
        for (const NodeId node : chosen) {
            if (!m_isTaken[node])
                outermost.push_back(node);
            take(node);
        }
        // A constant is at home wherever it is read.
        std::vector<NodeId> placed = outermost;
        std::erase_if(placed, [&](NodeId node) { return m_model.nodes[node].is("Constant"); });
        m_stretch.graph = m_model.nodes[placed.empty() ? chosen.front() : placed.front()].graph;
        for (const NodeId node : placed)
            if (m_model.nodes[node].graph != m_stretch.graph)
                return fail("'{}' and '{}' lie in different graphs, which do not run together. Choose nodes of one "
                            "body, or add the If, Loop or Scan that holds it",
                            m_model.nodes[placed.front()].id, m_model.nodes[node].id);
        m_stretch.chosenNodes = outermost.size();

        while (!m_needed.empty()) {
            const ValueId value = m_needed.back();
            m_needed.pop_back();
            provide(value);
        }
        std::erase_if(m_stretch.inputs, [&](ValueId input) { return isMadeInside(input); });
        std::erase_if(m_stretch.nodes, [&](NodeId node) { return m_isInnerGraph[m_model.nodes[node].graph]; });
        for (const NodeId node : outermost)
            addOutputsOf(m_model.nodes[node]);
        sortUnique(m_stretch.nodes);
        sortUnique(m_stretch.weights);
        sortUnique(m_stretch.inputs);
        if (m_stretch.outputs.empty())
            return fail("the chosen nodes make nothing; choose others");
        return std::move(m_stretch);
    }

private:
    void take(NodeId id) {
        if (std::exchange(m_isTaken[id], true))
            return;
        const Node& node = m_model.nodes[id];
        m_stretch.nodes.push_back(id);
        std::ranges::copy(present(node.inputs), std::back_inserter(m_needed));
        for (const GraphId body : node.bodies) {
            m_isInnerGraph[body] = true;
            std::ranges::copy(m_model.graphs[body].outputs, std::back_inserter(m_needed));
            for (const NodeId inner : m_model.graphs[body].nodes)
                take(inner);
        }
    }

    [[nodiscard]] bool isMadeInside(ValueId id) const {
        const Value& value = m_model.values[id];
        return m_isInnerGraph[value.graph] || (value.producer != none<NodeId> && m_isTaken[value.producer]);
    }

    void provide(ValueId id) {
        if (isMadeInside(id))
            return;
        const Value& value = m_model.values[id];
        // A file of samples holds only tensors.
        const bool isContainer = !value.type.isTensor() && value.type.kind != ValueType::Kind::Unknown;
        if (value.producer != none<NodeId> && (m_isFixed[id] || isContainer)) {
            take(value.producer);
            return;
        }
        const bool isMissing = value.constant && !m_model.file->store().locate(*value.constant);
        if (!isMissing && (m_isFixed[id] || (value.constant && value.graph == mainGraph)))
            m_stretch.weights.push_back(id);
        if (isMissing || !m_isFixed[id])
            m_stretch.inputs.push_back(id);
    }

    void addOutputsOf(const Node& node) {
        const auto isInside = [&](const Use& use) { return m_isTaken[use.node]; };
        const auto isRead = [&](ValueId id) {
            return !m_model.values[id].uses.empty() || m_model.values[id].isGraphOutput;
        };
        const bool isDead = std::ranges::none_of(present(node.outputs), isRead);
        for (const ValueId id : present(node.outputs)) {
            const Value& value = m_model.values[id];
            const bool isSharedConstant = m_isFixed[id] && std::ranges::any_of(value.uses, isInside);
            if (isDead || value.isGraphOutput || (!isSharedConstant && !std::ranges::all_of(value.uses, isInside)))
                m_stretch.outputs.push_back(id);
        }
    }

    const Model& m_model;
    IdVector<ValueId, bool> m_isFixed;
    IdVector<NodeId, bool> m_isTaken;
    IdVector<GraphId, bool> m_isInnerGraph;
    std::vector<ValueId> m_needed;
    Stretch m_stretch;
};

std::string suggestAmong(std::string_view wanted, const auto& byName) {
    std::vector<std::string_view> names;
    std::ranges::copy(std::views::keys(byName), std::back_inserter(names));
    std::ranges::sort(names);
    return suggestNear(wanted, names);
}

} // namespace

Result<Stretch> findStretch(const Model& model, std::vector<NodeId> chosen) {
    if (chosen.empty())
        return fail("no node is chosen");
    sortUnique(chosen);
    return StretchFinder(model).run(chosen);
}

Result<std::vector<NodeId>> findNodes(const Model& model, std::span<const std::string> ids,
                                      std::span<const std::string> scopes) {
    std::vector<NodeId> nodes;
    for (const std::string& id : ids) {
        auto found = model.nodeById.find(id);
        if (found == model.nodeById.end())
            found = model.nodeById.find(trimmed(id));
        if (found == model.nodeById.end())
            return fail("the model has no node '{}'.{}", printable(id), suggestAmong(id, model.nodeById));
        nodes.push_back(found->second);
    }
    const ScopeTree tree = findScopes(model);
    for (const std::string& path : scopes) {
        const ScopeId scope = tree.find(path);
        if (scope == none<ScopeId>)
            return fail("the model has no scope '{}'.{}", printable(path), suggestAmong(path, tree.byPath));
        std::ranges::copy_if(model.nodes.ids(), std::back_inserter(nodes),
                             [&](NodeId node) { return tree.commonAncestor(scope, tree.scopeOf[node]) == scope; });
    }
    return nodes;
}

} // namespace halfscope
