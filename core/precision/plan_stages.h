#pragma once

// The stages of makePlan(), in order.

#include "core/precision/plan.h"

namespace halfscope {

/// Sets `plan.nodes`, and each value's origin.
void decidePrecisions(Plan& plan);
/// Widens those nodes that only move data whose Casts are then fewer.
void saveCasts(Plan& plan);
/// Completes `plan.values`, and gives each Constant node the precision of its value.
void placeCasts(Plan& plan);
/// Sets the totals and warnings.
void summarize(Plan& plan, const RangeTable& ranges);

/// It is planned in half precision, but rounds nothing of its own accord, and nobody asked for that.
bool isFlexible(const Plan& plan, NodeId id);

} // namespace halfscope
