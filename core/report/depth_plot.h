#pragma once

#include "core/precision/plan.h"

namespace halfscope {

/// An SVG picture of how large the values are at each depth of the model, where depth is the longest chain of nodes
/// from the inputs. Empty if nothing was measured.
std::string plotMagnitudesByDepth(const Plan& plan, const RangeTable& ranges);

} // namespace halfscope
