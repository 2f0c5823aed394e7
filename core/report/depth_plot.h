#pragma once

#include "core/precision/plan.h"

namespace halfscope {

/// An SVG picture of how large the values are along the model's modules. Empty if nothing was measured.
std::string plotMagnitudesByDepth(const Plan& plan, const RangesPtr& ranges);

} // namespace halfscope
