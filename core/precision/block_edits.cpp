#include "core/precision/block_edits.h"

#include <algorithm>

namespace halfscope {
namespace {

void eraseNodeRules(const Plan& plan, BlockList& list, std::span<const NodeId> nodes) {
    for (const NodeId node : nodes)
        list.erase({RuleKind::Node, plan.model().nodes[node].id});
}

} // namespace

bool isBlockable(const Plan& plan, NodeId node) {
    return plan.support->of(node) == Support::Convertible && !plan.model().nodes[node].is("Constant");
}

std::vector<NodeId> findDiffering(const Plan& plan, const BlockList& list, std::span<const NodeId> nodes,
                                  bool blocked) {
    const ResolvedRules rules = list == plan.options.blockList
                                    ? plan.rules
                                    : resolveRules(plan.model(), plan.subject->scopes, list).value_or(plan.rules);
    std::vector<NodeId> found;
    std::ranges::copy_if(nodes, std::back_inserter(found), [&](NodeId node) {
        const Choice automatic =
            plan.risks.ofNode[node].blocks || plan.subject->wasBlocked[node] ? Choice::Block : Choice::Allow;
        return isBlockable(plan, node) && (rules.choiceOf(node).value_or(automatic) == Choice::Block) != blocked;
    });
    return found;
}

BlockList withNodes(const Plan& plan, BlockList list, std::span<const NodeId> nodes, bool blocked) {
    eraseNodeRules(plan, list, nodes);
    for (const NodeId node : findDiffering(plan, list, nodes, blocked))
        list[{RuleKind::Node, plan.model().nodes[node].id}] = blocked ? Choice::Block : Choice::Allow;
    return list;
}

BlockList withScope(const Plan& plan, BlockList list, ScopeId scope, bool blocked) {
    const Rule rule{RuleKind::Scope, plan.subject->scopes.scopes[scope].path};
    const std::vector<NodeId> nodes =
        matchRule(plan.model(), plan.subject->scopes, rule).value_or(std::vector<NodeId>());
    list = withoutRulesFor(plan, std::move(list), nodes);
    if (!findDiffering(plan, list, nodes, blocked).empty())
        list[rule] = blocked ? Choice::Block : Choice::Allow;
    return withNodes(plan, std::move(list), nodes, blocked); // A pattern may still overrule the scope.
}

BlockList withoutRulesFor(const Plan& plan, BlockList list, std::span<const NodeId> nodes) {
    eraseNodeRules(plan, list, nodes);
    IdVector<NodeId, bool> isNamed(plan.model().nodes.size());
    for (const NodeId node : nodes)
        isNamed[node] = true;
    std::vector<Rule> scopeRules;
    for (const Rule& rule : list | std::views::keys)
        if (rule.kind == RuleKind::Scope)
            scopeRules.push_back(rule);
    const auto members = matchRules(plan.model(), plan.subject->scopes, scopeRules);
    const auto isCovered = [&](NodeId node) { return isNamed[node] || !isBlockable(plan, node); };
    for (std::size_t index = 0; index < scopeRules.size(); ++index)
        if (members[index] && !members[index]->empty() && std::ranges::all_of(*members[index], isCovered))
            list.erase(scopeRules[index]);
    return list;
}

} // namespace halfscope
