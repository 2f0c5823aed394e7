#include "core/hierarchy/leaves.h"

#include "core/base/text.h"
#include "core/hierarchy/roles.h"

#include <algorithm>
#include <map>
#include <set>

namespace halfscope {
namespace {

constexpr std::size_t fewestStubUsers = 8;
/// Fewer will do if each is in another module, and they are spread over the model.
constexpr std::size_t fewestSpreadUsers = 4;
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

/// What the tensor comes from: the nearest input, or module right inside `common` other than `passed`.
std::string sourceName(const Model& model, const Leaves& leaves, LeafId producer, ScopeId common, ScopeId passed) {
    const ScopeTree& tree = leaves.scopes;
    LeafId id = producer;
    for (std::size_t step = 0; step < mostLifted * 2; ++step) {
        const Leaf& leaf = leaves.all[id];
        if (leaf.kind != Item::Kind::Node)
            return printable(model.values[leaf.value].name);
        if (leaf.scope != common && tree.commonAncestor(leaf.scope, common) == common)
            if (const ScopeId module = tree.childToward(common, leaf.scope); module != passed)
                return tree.scopes[module].name;
        if (leaf.inputs.empty())
            break;
        id = leaf.inputs.front().from;
    }
    return shortName(model.nodes[leaves.all[producer].node]);
}

ScopeId commonScope(const Leaves& leaves, const Shared& shared) {
    ScopeId common = leaves.all[shared.producer].scope;
    for (const LeafId user : shared.users)
        common = leaves.scopes.commonAncestor(common, leaves.all[user].scope);
    return common;
}

/// The module of the tensor's first user, if the exporter has filed its nodes there.
ScopeId hostOf(const Leaves& leaves, const Shared& shared, ScopeId common) {
    const ScopeTree& tree = leaves.scopes;
    const ScopeId home = leaves.all[shared.producer].scope;
    if (common == home)
        return none<ScopeId>;
    const ScopeId block = tree.childToward(common, home);
    const auto isInBlock = [&](LeafId user) { return tree.commonAncestor(leaves.all[user].scope, block) == block; };
    const bool isHost = std::ranges::any_of(shared.users, isInBlock) && tree.scopes[block].owner == none<NodeId>;
    return isHost ? block : none<ScopeId>;
}

void nameAndLift(const Model& model, Leaves& leaves, ValueId value, const Shared& shared, LiftedGroups& groups) {
    ScopeTree& tree = leaves.scopes;
    const ScopeId common = commonScope(leaves, shared);
    const ScopeId block = hostOf(leaves, shared, common);
    std::string& name = leaves.stubNames[value];
    if (leaves.all[shared.producer].kind == Item::Kind::Node)
        name = roleOf(model, value);
    if (name.empty())
        name = sourceName(model, leaves, shared.producer, common, block);
    if (block == none<ScopeId>)
        return;
    // Tensors of one role, such as a rotary embedding's sine and cosine, share a group.
    const auto [group, isNew] = groups.try_emplace({block, name});
    if (isNew)
        group->second =
            tree.scopes.add({.name = "shared " + name, .parent = common, .depth = tree.scopes[common].depth + 1});
    for (const LeafId leaf : ancestorsInside(leaves, shared.producer, block))
        leaves.all[leaf].scope = group->second;
}

bool isWidelyUsed(const Leaves& leaves, const Shared& shared) {
    if (shared.users.size() >= fewestStubUsers)
        return true;
    const auto spread = static_cast<std::size_t>(shared.users.back()) - static_cast<std::size_t>(shared.users.front());
    if (shared.users.size() < fewestSpreadUsers || spread * 3 < leaves.all.size())
        return false;
    const ScopeId common = commonScope(leaves, shared);
    std::set<ScopeId> modules;
    for (const LeafId user : shared.users)
        if (leaves.all[user].scope != common)
            modules.insert(leaves.scopes.childToward(common, leaves.all[user].scope));
    return modules.size() >= fewestSpreadUsers;
}

/// The length of the longest path to each leaf.
IdVector<LeafId, std::size_t> depthsOf(const Leaves& leaves) {
    IdVector<LeafId, std::size_t> depths(leaves.all.size());
    for (const LeafId leaf : leaves.all.ids())
        for (const LeafEdge& edge : leaves.all[leaf].inputs)
            depths[leaf] = std::max(depths[leaf], depths[edge.from] + 1);
    return depths;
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
    if (byValue.empty())
        return;
    // What much of the model has worked for, such as an encoder's result, is the main flow however many read it.
    const IdVector<LeafId, std::size_t> depths = depthsOf(leaves);
    const std::size_t deepest = std::max(mostLifted, std::ranges::max(depths) / 4);
    std::erase_if(byValue, [&](const auto& entry) {
        return !isWidelyUsed(leaves, entry.second) || depths[entry.second.producer] > deepest;
    });
    LiftedGroups groups;
    for (const auto& [value, shared] : byValue | std::views::reverse)
        nameAndLift(model, leaves, value, shared, groups);
    for (Leaf& leaf : leaves.all)
        for (LeafEdge& edge : leaf.inputs)
            edge.isStub = leaf.kind != Item::Kind::Output && byValue.contains(edge.value);
}

} // namespace halfscope
