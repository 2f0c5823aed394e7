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
    std::erase_if(list, [&](const auto& entry) {
        if (entry.first.kind != RuleKind::Scope)
            return false;
        const auto isCovered = [&](NodeId node) { return isNamed[node] || !isBlockable(plan, node); };
        const auto members = matchRule(plan.model(), plan.subject->scopes, entry.first);
        return members && std::ranges::all_of(*members, isCovered);
    });
    return list;
}

} // namespace halfscope
