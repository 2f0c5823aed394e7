#include "core/select/block_list.h"

#include "core/base/text.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

template <typename Predicate>
std::vector<NodeId> nodesWhere(const Model& model, Predicate predicate) {
    std::vector<NodeId> found;
    std::ranges::copy_if(model.nodes.ids(), std::back_inserter(found), predicate);
    return found;
}

/// Whether the node was inlined, at any depth, from a call whose `field` is `wanted`.
bool isInCall(const Model& model, const Node& node, std::string Call::* field, std::string_view wanted) {
    for (CallId call = node.call; call != none<CallId>; call = model.calls[call].parent)
        if (model.calls[call].*field == wanted)
            return true;
    return false;
}

Result<std::vector<NodeId>> findMatches(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    if (rule.name.empty())
        return fail("the {} is empty", rule.kind == RuleKind::Node ? "node's name" : nounOf(rule.kind));
    switch (rule.kind) {
    case RuleKind::Node:
        if (const auto found = model.nodeById.find(rule.name); found != model.nodeById.end())
            return std::vector{found->second};
        return nodesWhere(model, [&](NodeId id) {
            return model.nodes[id].name == rule.name || isInCall(model, model.nodes[id], &Call::name, rule.name);
        });
    case RuleKind::Op:
        return nodesWhere(model, [&](NodeId id) {
            return model.nodes[id].op == rule.name || isInCall(model, model.nodes[id], &Call::function, rule.name);
        });
    case RuleKind::Scope: {
        const ScopeId wanted = scopes.find(rule.name);
        IdVector<ScopeId, bool> isInside(scopes.scopes.size());
        for (const ScopeId scope : scopes.scopes.ids() | std::views::drop(1))
            isInside[scope] = scope == wanted || isInside[scopes.scopes[scope].parent];
        return nodesWhere(model, [&](NodeId id) { return isInside[scopes.scopeOf[id]]; });
    }
    case RuleKind::Pattern: break;
    }
    const RE2 pattern(rule.name, RE2::Quiet);
    if (!pattern.ok())
        return fail("'{}' is not a valid regular expression: {}", printable(rule.name), pattern.error());
    return nodesWhere(model, [&](NodeId id) {
        const Node& node = model.nodes[id];
        return RE2::PartialMatch(node.id, pattern) || (node.name != node.id && RE2::PartialMatch(node.name, pattern));
    });
}

std::string hintFor(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    if (rule.kind == RuleKind::Node && scopes.find(rule.name) != none<ScopeId>)
        return " It is the name of a scope.";
    if (const auto value = model.valueById.find(rule.name);
        rule.kind == RuleKind::Node && value != model.valueById.end())
        if (const NodeId producer = model.values[value->second].producer; producer != none<NodeId>)
            return formatted(" It is a tensor. Did you mean its producer, '{}'?", model.nodes[producer].id);
    std::vector<std::string_view> candidates;
    if (rule.kind == RuleKind::Scope)
        for (const Scope& scope : scopes.scopes | std::views::drop(1))
            candidates.emplace_back(scope.path);
    else
        for (const Node& node : model.nodes)
            candidates.push_back(rule.kind == RuleKind::Op ? node.op : node.id);
    return suggestNear(rule.name, candidates);
}

} // namespace

Result<std::vector<NodeId>> matchRule(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    HS_ASSIGN(std::vector<NodeId> nodes, findMatches(model, scopes, rule));
    if (nodes.empty())
        return fail("the {} '{}' matches nothing in this model.{}", nounOf(rule.kind), printable(rule.name),
                    hintFor(model, scopes, rule));
    return nodes;
}

bool matchesAnything(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    const auto nodes = findMatches(model, scopes, rule);
    return nodes && !nodes->empty();
}

Result<ResolvedRules> resolveRules(const Model& model, const ScopeTree& scopes, const BlockList& list) {
    using Strength = std::tuple<RuleKind, int, Choice>;
    ResolvedRules resolved;
    resolved.ofNode = decltype(resolved.ofNode)(model.nodes.size());
    IdVector<NodeId, Strength> strengths(model.nodes.size());
    const auto offer = [&](NodeId node, const Strength& strength, const std::pair<std::uint32_t, Choice>& setting) {
        if (!resolved.ofNode[node] || strength > strengths[node]) {
            resolved.ofNode[node] = setting;
            strengths[node] = strength;
        }
    };
    for (const auto& [rule, choice] : list) {
        HS_ASSIGN(const std::vector<NodeId> nodes, matchRule(model, scopes, rule));
        // An id is more exact than a name that several nodes share, or a call.
        const int exactness = rule.kind == RuleKind::Scope ? scopes.scopes[scopes.find(rule.name)].depth
                                                           : int{model.nodeById.contains(rule.name)};
        for (const NodeId node : nodes)
            offer(node, {rule.kind, rule.kind == RuleKind::Op ? 0 : exactness, choice},
                  {static_cast<std::uint32_t>(resolved.rules.size()), choice});
        resolved.rules.push_back(rule);
    }
    for (const NodeId node : model.nodes.ids()) {
        const NodeId owner = model.graphs[model.nodes[node].graph].owner;
        if (owner == none<NodeId>)
            continue;
        const auto& setting = resolved.ofNode[owner];
        if (const RuleKind kind = std::get<RuleKind>(strengths[owner]); setting && kind == RuleKind::Op)
            offer(node, {RuleKind::Op, -1, setting->second}, *setting);
        else if (setting)
            offer(node,
                  kind == RuleKind::Scope
                      ? strengths[owner]
                      : Strength{RuleKind::Scope, scopes.scopes[scopes.scopeOf[owner]].depth, setting->second},
                  *setting);
    }
    return resolved;
}

Result<LoadedBlockList> adoptRules(BlockList rules, std::string_view origin, const Model& model,
                                   const ScopeTree& scopes) {
    const std::size_t saved = rules.size();
    std::erase_if(rules, [&](const auto& entry) { return !matchesAnything(model, scopes, entry.first); });
    if (saved > 0 && rules.empty())
        return fail("the block list was made for another model ({}), and none of its rules matches this one",
                    printable(origin));
    const std::string notice = formatted("the block list was made for a different model ({}): {} of its {} still match",
                                         printable(origin), rules.size(), countOf(saved, "rule"));
    return LoadedBlockList{std::move(rules), {notice}};
}

std::string_view nounOf(RuleKind kind) {
    switch (kind) {
    case RuleKind::Op: return "op type";
    case RuleKind::Scope: return "scope";
    case RuleKind::Pattern: return "pattern";
    case RuleKind::Node: break;
    }
    return "node";
}

std::string_view flagSuffixOf(RuleKind kind) {
    constexpr std::array<std::string_view, 4> suffixes{"op", "scope", "regex", "node"};
    return suffixes[static_cast<std::size_t>(kind)];
}

std::string flagOf(RuleKind kind, Choice choice) {
    return formatted("--{}-{}", choice == Choice::Block ? "block" : "allow", flagSuffixOf(kind));
}

} // namespace halfscope
