#include "core/hierarchy/leaves.h"

#include "core/hierarchy/roles.h"

#include <map>
#include <set>

namespace halfscope {
namespace {

constexpr std::size_t fewestKeysAndValues = 4;
constexpr std::size_t fewestAlikeStates = 6;

/// The value; and if a branch hands it on, what it is in each branch.
std::vector<ValueId> throughBranches(const Model& model, ValueId value) {
    std::vector<ValueId> values{value};
    const NodeId producer = model.values[value].producer;
    if (producer == none<NodeId> || !model.nodes[producer].is("If"))
        return values;
    const Node& node = model.nodes[producer];
    const auto slot = static_cast<std::size_t>(std::ranges::find(node.outputs, value) - node.outputs.begin());
    for (const GraphId body : node.bodies)
        if (slot < model.graphs[body].outputs.size())
            values.push_back(model.graphs[body].outputs[slot]);
    return values;
}

/// Its rank and fixed sizes. Empty for a tensor that is too plain to be a state.
std::vector<std::int64_t> fixedSizesOf(const ValueType& type) {
    std::vector<std::int64_t> sizes;
    if (isFloat(type.element) && type.shape && type.shape->size() >= 2)
        std::ranges::transform(*type.shape, std::back_inserter(sizes), &Dim::size);
    return sizes;
}

/// Keys and values; and any other kind of tensor of which many go in and as many come out.
std::vector<LeafId> findStates(const Model& model, const Leaves& leaves) {
    std::map<Item::Kind, std::vector<LeafId>> attended;
    std::map<std::vector<std::int64_t>, std::map<Item::Kind, std::vector<LeafId>>> bySizes;
    for (const LeafId id : leaves.all.ids()) {
        const Leaf& leaf = leaves.all[id];
        if ((leaf.kind != Item::Kind::Input && leaf.kind != Item::Kind::Output) || leaf.scope != rootScope)
            continue;
        if (std::ranges::any_of(throughBranches(model, leaf.value),
                                [&](ValueId value) { return holdsKeysOrValues(model, value); }))
            attended[leaf.kind].push_back(id);
        if (const auto sizes = fixedSizesOf(model.values[leaf.value].type); !sizes.empty())
            bySizes[sizes][leaf.kind].push_back(id);
    }
    std::vector<LeafId> states;
    for (auto& [kind, ends] : attended) {
        // One that is like no other is the stream itself.
        std::erase_if(ends, [&, sameKind = kind](LeafId end) {
            const auto alike = bySizes.find(fixedSizesOf(model.values[leaves.all[end].value].type));
            return alike != bySizes.end() && alike->second[sameKind].size() == 1;
        });
        if (ends.size() >= fewestKeysAndValues)
            states.insert(states.end(), ends.begin(), ends.end());
    }
    for (auto& ends : bySizes | std::views::values) {
        const std::size_t count = ends[Item::Kind::Input].size();
        if (count >= fewestAlikeStates && count == ends[Item::Kind::Output].size())
            for (const std::vector<LeafId>& alike : ends | std::views::values)
                states.insert(states.end(), alike.begin(), alike.end());
    }
    sortUnique(states);
    return states;
}

} // namespace

void bundleCaches(const Model& model, Leaves& leaves) {
    const std::vector<LeafId> states = findStates(model, leaves);
    if (states.empty())
        return;
    const ScopeId bundle = leaves.scopes.scopes.add({.name = Leaves::cacheName, .parent = rootScope, .depth = 1});
    std::set<ValueId> leaving;
    for (const LeafId state : states) {
        leaves.all[state].scope = bundle;
        std::ranges::copy(throughBranches(model, leaves.all[state].value), std::inserter(leaving, leaving.end()));
    }
    for (Leaf& leaf : leaves.all) {
        for (LeafEdge& edge : leaf.inputs) {
            const bool leavesBranch = leaf.kind == Item::Kind::Node && edge.use.node == none<NodeId>;
            if (leaf.scope == bundle || leaves.all[edge.from].scope == bundle ||
                (leavesBranch && leaving.contains(edge.value))) {
                edge.isStub = true;
                leaves.stubNames[edge.value] = Leaves::cacheName;
            }
        }
    }
}

} // namespace halfscope
