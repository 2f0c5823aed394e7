#pragma once

#include "core/inference/knowledge.h"

namespace halfscope {

/// The elements of the node's output, if it computes on shapes and its inputs are known.
std::optional<Sizes> evaluateShapeArithmetic(const Node& node, Knowledge& knowledge);

} // namespace halfscope
