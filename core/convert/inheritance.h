#pragma once

#include "core/precision/plan.h"
#include "core/rewrite/stage.h"

namespace halfscope {

/// Plans a rewritten model. A node is blocked or pinned if one of those that it stands for is in `sourcePlan`.
/// `options` may also hold rules for the new nodes themselves.
Result<PlanPtr> planRewritten(const SubjectPtr& subject, const Stage& stage, const Plan& sourcePlan,
                              PlanOptions options);

} // namespace halfscope
