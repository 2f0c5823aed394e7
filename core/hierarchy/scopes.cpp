#include "core/hierarchy/scopes.h"

#include "core/base/text.h"
#include "core/base/unique_names.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace halfscope {
namespace {

/// Deeper names are data, not structure.
constexpr std::size_t deepestScope = 32;

struct Step {
    std::string_view name;
    std::string_view className;
};

using Steps = std::vector<Step>;

/// ": Net/block.0: Block/block.0.attn: Attention/view_3: aten.view". Names are qualified, and the last is the node's.
Steps stepsFromNamespace(std::string_view text) {
    Steps steps;
    std::string_view outer;
    std::vector<std::string_view> parts = split(text, '/');
    parts.pop_back();
    for (const std::string_view part : parts) {
        const std::size_t colon = part.find(": ");
        const std::string_view qualified = part.substr(0, colon);
        const std::string_view className = colon == std::string_view::npos ? "" : part.substr(colon + 2);
        const bool isNested = !outer.empty() && qualified.size() > outer.size() + 1 && qualified.starts_with(outer) &&
                              qualified[outer.size()] == '.';
        if (!qualified.empty())
            steps.push_back(
                {qualified.substr(isNested ? outer.size() + 1 : 0), className.substr(className.rfind('.') + 1)});
        outer = qualified;
    }
    return steps;
}

/// "/block.0/attn/MatMul", or "block.0.attn.MatMul". TensorFlow joins the names of fused nodes with ';'.
std::optional<Steps> stepsFromName(std::string_view name) {
    name = name.substr(0, name.find(';'));
    const char separator = name.find('/') == std::string_view::npos ? '.' : '/';
    Steps steps;
    for (const std::string_view part : split(name, separator)) {
        const bool isIndex =
            separator == '.' && !steps.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
        if (isIndex)
            steps.back().name = {steps.back().name.begin(), part.end()};
        else if (!part.empty())
            steps.push_back({part});
    }
    if (steps.empty() || (steps.size() == 1 && separator == '.'))
        return {};
    steps.pop_back();
    return steps;
}

std::optional<Steps> stepsOf(const Node& node) {
    for (const auto& entry : node.proto->metadata_props())
        if (entry.key() == "namespace" && node.call == none<CallId>)
            return stepsFromNamespace(entry.value());
    return stepsFromName(node.name);
}

class ScopeFinder {
public:
    explicit ScopeFinder(const Model& model) : m_model(model), m_placed(model.nodes.size(), none<ScopeId>) {
        m_tree.scopes.add({});
        m_tree.scopeOf = m_placed;
        m_tree.scopeOfGraph = IdVector<GraphId, ScopeId>(model.graphs.size());
    }

    ScopeTree run() {
        placeGraph(mainGraph, rootScope, {});
        for (const ScopeId scope : m_tree.scopes.ids() | std::views::drop(1))
            m_tree.byPath.emplace(m_tree.scopes[scope].path, scope);
        return std::move(m_tree);
    }

private:
    void placeGraph(GraphId graph, ScopeId top, const Steps& ownerSteps) {
        m_tree.scopeOfGraph[graph] = top;
        const std::vector<NodeId>& nodes = m_model.graphs[graph].nodes;
        for (const NodeId node : nodes) {
            if (const auto steps = stepsOf(m_model.nodes[node])) {
                // In a body, names repeat the owner's scopes.
                const auto first = std::ranges::mismatch(*steps, ownerSteps, {}, &Step::name, &Step::name).in1;
                m_placed[node] = top;
                for (const Step& step : std::ranges::subrange(first, steps->end()) | std::views::take(deepestScope))
                    m_placed[node] = child(m_placed[node], step);
            }
        }
        for (const NodeId node : nodes | std::views::reverse) {
            if (m_placed[node] == none<ScopeId>)
                m_placed[node] = consumersScope(node).value_or(top);
            m_tree.scopeOf[node] = m_placed[node];
        }
        for (const NodeId node : nodes)
            if (!m_model.nodes[node].bodies.empty())
                placeBodies(node);
    }

    void placeBodies(NodeId id) {
        const Node& node = m_model.nodes[id];
        const ScopeId own = add(m_placed[id], {shortName(node), node.op});
        m_tree.scopes[own].owner = id;
        m_tree.scopeOf[id] = own;
        for (const GraphId body : node.bodies)
            placeGraph(body, add(own, {m_model.graphs[body].attribute}), stepsOf(node).value_or(Steps()));
    }

    [[nodiscard]] std::optional<ScopeId> consumersScope(NodeId node) const {
        std::optional<ScopeId> common;
        for (const ValueId output : present(m_model.nodes[node].outputs)) {
            for (const Use& use : m_model.values[output].uses) {
                NodeId consumer = use.node;
                while (m_model.nodes[consumer].graph != m_model.nodes[node].graph)
                    consumer = m_model.graphs[m_model.nodes[consumer].graph].owner;
                common = m_tree.commonAncestor(common.value_or(m_placed[consumer]), m_placed[consumer]);
            }
        }
        return common;
    }

    ScopeId child(ScopeId parent, const Step& step) {
        const auto [entry, isNew] = m_children.try_emplace({parent, step.name});
        if (isNew)
            entry->second = add(parent, step);
        return entry->second;
    }

    ScopeId add(ScopeId parent, const Step& step) {
        const Scope& outer = m_tree.scopes[parent];
        const std::string name = printable(step.name);
        return m_tree.scopes.add({.name = name,
                                  .path = m_paths.claim(parent == rootScope ? name : outer.path + "/" + name, "#"),
                                  .className = printable(step.className),
                                  .parent = parent,
                                  .depth = outer.depth + 1});
    }

    const Model& m_model;
    ScopeTree m_tree;
    /// Like `scopeOf`, but the owner of bodies stays outside its own scope.
    IdVector<NodeId, ScopeId> m_placed;
    std::map<std::pair<ScopeId, std::string_view>, ScopeId> m_children;
    UniqueNames m_paths;
};

} // namespace

ScopeId ScopeTree::commonAncestor(ScopeId first, ScopeId second) const {
    while (first != second) {
        ScopeId& deeper = scopes[first].depth > scopes[second].depth ? first : second;
        deeper = scopes[deeper].parent;
    }
    return first;
}

ScopeId ScopeTree::childToward(ScopeId outer, ScopeId inner) const {
    while (scopes[inner].parent != outer)
        inner = scopes[inner].parent;
    return inner;
}

ScopeId ScopeTree::find(std::string_view path) const {
    path.remove_prefix(path.starts_with('/') ? 1 : 0);
    path.remove_suffix(path.ends_with('/') ? 1 : 0);
    const auto found = byPath.find(std::string(path));
    return found == byPath.end() ? none<ScopeId> : found->second;
}

ScopeTree findScopes(const Model& model) {
    return ScopeFinder(model).run();
}

std::string shortName(const Node& node) {
    const std::string_view last = node.name.substr(node.name.rfind('/') + 1);
    return printable(last.empty() ? node.op : last);
}

} // namespace halfscope
