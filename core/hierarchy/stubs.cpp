#include "core/hierarchy/leaves.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>
#include <set>

namespace halfscope {
namespace {

constexpr std::size_t fewestStubUsers = 8;
/// With more ancestors than this, the tensor is the block's real result, not something filed there by chance.
constexpr std::size_t mostLifted = 64;

using LiftedGroups = std::map<std::pair<ScopeId, std::string>, ScopeId>;

struct Shared {
    LeafId producer;
    std::vector<LeafId> users;
};

/// The producer and those of its ancestors that are inside `block`. Empty if they are too many.
std::set<LeafId> ancestorsInside(const Leaves& leaves, LeafId producer, ScopeId block) {
    std::set<LeafId> found{producer};
    for (std::vector<LeafId> open{producer}; !open.empty();) {
        const Leaf& leaf = leaves.all[open.back()];
        open.pop_back();
        for (const LeafEdge& edge : leaf.inputs)
            if (leaves.scopes.commonAncestor(leaves.all[edge.from].scope, block) == block &&
                found.insert(edge.from).second)
                open.push_back(edge.from);
        if (found.size() > mostLifted)
            return {};
    }
    return found;
}

/// What the tensor comes from, outside the block that it was filed under: the nearest sibling scope or input.
std::string sourceName(const Model& model, const Leaves& leaves, LeafId id, ScopeId block) {
    const ScopeTree& tree = leaves.scopes;
    const ScopeId common = tree.scopes[block].parent;
    for (std::size_t step = 0; step < mostLifted * 2; ++step) {
        const Leaf& leaf = leaves.all[id];
        if (leaf.kind == Item::Kind::Input)
            return printable(model.values[leaf.value].name);
        if (leaf.scope != common && tree.commonAncestor(leaf.scope, block) == common)
            return tree.scopes[tree.childToward(common, leaf.scope)].name;
        if (leaf.inputs.empty())
            break;
        id = leaf.inputs.front().from;
    }
    return "tensor";
}

void lift(const Model& model, Leaves& leaves, const Shared& shared, LiftedGroups& groups) {
    ScopeTree& tree = leaves.scopes;
    const ScopeId home = leaves.all[shared.producer].scope;
    ScopeId common = home;
    for (const LeafId user : shared.users)
        common = tree.commonAncestor(common, leaves.all[user].scope);
    if (common == home)
        return;
    const ScopeId block = tree.childToward(common, home);
    const auto isInBlock = [&](LeafId user) { return tree.commonAncestor(leaves.all[user].scope, block) == block; };
    if (std::ranges::none_of(shared.users, isInBlock) || tree.scopes[block].owner != none<NodeId>)
        return;
    // Tensors from one source, such as a rotary embedding's sine and cosine, share a group.
    const std::string name = std::string(Leaves::liftedPrefix) + sourceName(model, leaves, shared.producer, block);
    const auto [group, isNew] = groups.try_emplace({block, name});
    if (isNew)
        group->second = tree.scopes.add({.name = name, .parent = common, .depth = tree.scopes[common].depth + 1});
    for (const LeafId leaf : ancestorsInside(leaves, shared.producer, block))
        leaves.all[leaf].scope = group->second;
}

} // namespace

void makeStubs(const Model& model, Leaves& leaves) {
    std::map<ValueId, Shared> byValue;
    for (const LeafId leaf : leaves.all.ids()) {
        for (const LeafEdge& edge : leaves.all[leaf].inputs) {
            std::vector<LeafId>& users = byValue.try_emplace(edge.value, edge.from).first->second.users;
            if (users.empty() || users.back() != leaf)
                users.push_back(leaf);
        }
    }
    std::erase_if(byValue, [](const auto& entry) { return entry.second.users.size() < fewestStubUsers; });
    LiftedGroups groups;
    for (const Shared& shared : byValue | std::views::values | std::views::reverse)
        lift(model, leaves, shared, groups);
    for (Leaf& leaf : leaves.all)
        for (LeafEdge& edge : leaf.inputs)
            edge.isStub = leaf.kind != Item::Kind::Output && byValue.contains(edge.value);
}

} // namespace halfscope
