#pragma once

// Whether a conversion, and each fusion in it, is worth what it costs.

#include "core/convert/conversion.h"
#include "core/cost/work.h"

namespace halfscope {

/// The ids of the matches in `stage` that cost more than they gain, with the precision that they force. The user's
/// rules play no part, so that toggling a node does not change the graph.
Result<std::set<std::string>> findUnpaying(const Source& source, const Stage& stage, const PlanOptions& options);

/// A warning with the cause, if the plan is estimated to run slower on a GPU than its model does in float32.
std::vector<std::string> speedWarnings(const Plan& plan, const RangeTable& ranges);
std::vector<std::string> speedWarnings(const Plan& plan, const Placement& placement, const Work& work);

} // namespace halfscope
