#pragma once

// What a click on "blocked" means for the rules. Each adds no rule where taking one away is enough.

#include "core/precision/plan.h"

#include <span>

namespace halfscope {

/// Whether a rule can change the node's precision. Constants follow their consumers.
bool isBlockable(const Plan& plan, NodeId node);

/// Those of `nodes` that could be blocked or not as asked, and under `list` are not.
std::vector<NodeId> findDiffering(const Plan& plan, const BlockList& list, std::span<const NodeId> nodes, bool blocked);

/// `list`, changed so that `nodes` are blocked or not. `plan` supplies the risks.
BlockList withNodes(const Plan& plan, BlockList list, std::span<const NodeId> nodes, bool blocked);
/// Likewise for all nodes of a scope, with one rule.
BlockList withScope(const Plan& plan, BlockList list, ScopeId scope, bool blocked);
/// `list` without the rules that name these nodes, or a scope that holds no others.
BlockList withoutRulesFor(const Plan& plan, BlockList list, std::span<const NodeId> nodes);

} // namespace halfscope
