#pragma once

#include "core/compare/weight_comparer.h"

namespace halfscope {

/// Adds to `found` how the attributes of its two nodes differ. One that is left out counts as its default. What the
/// nodes' bodies hold is left to the caller.
void compareAttributes(const Model& first, const Model& second, WeightComparer& weights, NodeDifference& found);

/// Adds the details of a tensor that a node holds or reads, each with `place` in front.
void addTensorDetails(const WeightDifference& tensor, std::string_view place, NodeDifference& found);

} // namespace halfscope
