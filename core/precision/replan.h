#pragma once

#include "core/precision/plan.h"

namespace halfscope {

/// As makePlan() for the subject of `earlier`, which must have been made from the same ranges. It saves assessing the
/// risks again where the options allow.
Result<PlanPtr> replan(const Plan& earlier, const RangeTable& ranges, const PlanOptions& options);

} // namespace halfscope
