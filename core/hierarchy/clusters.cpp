#include "core/hierarchy/clusters.h"

#include "core/base/formatted.h"
#include <algorithm>
#include <queue>

namespace halfscope {
namespace {

using Adjacency = std::vector<std::vector<std::uint32_t>>;

/// The siblings in flow order, earlier ones first where there is a choice. Those in or behind a cycle are left out.
std::vector<std::uint32_t> flowOrder(const Adjacency& before, const Adjacency& after) {
    std::vector<std::size_t> waiting(before.size());
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
    for (std::uint32_t index = 0; index < before.size(); ++index) {
        waiting[index] = before[index].size();
        if (waiting[index] == 0)
            ready.push(index);
    }
    std::vector<std::uint32_t> order;
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const std::uint32_t next : after[order.back()])
            if (--waiting[next] == 0)
                ready.push(next);
    }
    return order;
}

/// Sets `scope` to the child of `parent` that holds the leaves, or to none for a leaf of `parent` itself.
std::vector<Cluster> divideByScope(const Leaves& leaves, const std::vector<LeafId>& members, ScopeId parent) {
    std::vector<Cluster> parts;
    std::unordered_map<ScopeId, std::size_t> partOf;
    for (const LeafId leaf : members) {
        ScopeId scope = leaves.all[leaf].scope;
        if (scope == parent) {
            parts.push_back({.leaves = {leaf}});
            continue;
        }
        scope = leaves.scopes.childToward(parent, scope);
        const auto [entry, isNew] = partOf.try_emplace(scope, parts.size());
        if (isNew)
            parts.push_back({.label = leaves.scopes.scopes[scope].name, .scope = scope});
        parts[entry->second].leaves.push_back(leaf);
    }
    return parts;
}

/// Runs that follow the order of the leaves cannot form a cycle.
std::vector<Cluster> splitCycles(std::vector<Cluster> parts, const SiblingGraph& graph) {
    std::vector<bool> isTangled(parts.size(), true);
    for (const auto& order : {flowOrder(graph.before, graph.after), flowOrder(graph.after, graph.before)})
        for (const std::uint32_t index : order)
            isTangled[index] = false;
    std::vector<Cluster> result;
    std::vector<std::pair<LeafId, std::size_t>> tangled;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (!isTangled[index])
            result.push_back(std::move(parts[index]));
        else
            std::ranges::transform(parts[index].leaves, std::back_inserter(tangled),
                                   [&](LeafId leaf) { return std::pair(leaf, index); });
    }
    std::ranges::sort(tangled);
    std::vector<int> runs(parts.size());
    std::size_t current = parts.size();
    for (const auto& [leaf, index] : tangled) {
        if (std::exchange(current, index) != index) {
            const Cluster& part = parts[index];
            result.push_back({.label = ++runs[index] == 1 ? part.label : formatted("{} ({})", part.label, runs[index]),
                              .scope = part.scope});
        }
        result.back().leaves.push_back(leaf);
    }
    std::ranges::sort(result, {}, [](const Cluster& part) { return part.leaves.front(); });
    return result;
}

/// A group of one gives way to its member, which takes over its name.
void unwrap(Cluster& group) {
    Cluster only = std::move(group.children.front());
    only.label = only.label.empty() ? group.label : group.label + "/" + only.label;
    group = std::move(only);
}

void fill(const Leaves& leaves, Cluster& group) {
    std::vector<Cluster> parts = divideByScope(leaves, group.leaves, group.scope);
    SiblingGraph graph = connectSiblings(leaves, parts);
    std::vector<std::uint32_t> order = flowOrder(graph.before, graph.after);
    if (order.size() < parts.size()) {
        parts = splitCycles(std::move(parts), graph);
        graph = connectSiblings(leaves, parts);
        order = flowOrder(graph.before, graph.after);
    }
    for (const std::uint32_t index : order) {
        Cluster& child = group.children.emplace_back(std::move(parts[index]));
        if (child.scope == none<ScopeId>)
            continue;
        fill(leaves, child);
        if (child.children.size() == 1)
            unwrap(child);
    }
}

} // namespace

SiblingGraph connectSiblings(const Leaves& leaves, const std::vector<Cluster>& siblings) {
    std::unordered_map<LeafId, std::uint32_t> siblingOf;
    for (std::uint32_t index = 0; index < siblings.size(); ++index)
        for (const LeafId leaf : siblings[index].leaves)
            siblingOf.emplace(leaf, index);
    SiblingGraph graph{Adjacency(siblings.size()), Adjacency(siblings.size())};
    for (std::uint32_t to = 0; to < siblings.size(); ++to) {
        for (const LeafId leaf : siblings[to].leaves) {
            for (const LeafEdge& edge : leaves.all[leaf].inputs) {
                const auto from = edge.isStub ? siblingOf.end() : siblingOf.find(edge.from);
                if (from == siblingOf.end() || from->second == to ||
                    (!graph.after[from->second].empty() && graph.after[from->second].back() == to))
                    continue;
                graph.after[from->second].push_back(to);
                graph.before[to].push_back(from->second);
            }
        }
    }
    return graph;
}

Cluster clusterByScope(const Leaves& leaves) {
    Cluster root{.scope = rootScope};
    std::ranges::copy(leaves.all.ids(), std::back_inserter(root.leaves));
    fill(leaves, root);
    return root;
}

Cluster wrap(std::string label, std::vector<Cluster> members) {
    Cluster group{.label = std::move(label), .children = std::move(members)};
    for (const Cluster& child : group.children)
        group.leaves.insert(group.leaves.end(), child.leaves.begin(), child.leaves.end());
    std::ranges::sort(group.leaves);
    return group;
}

} // namespace halfscope
