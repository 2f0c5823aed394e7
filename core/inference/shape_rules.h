#pragma once

#include "core/inference/knowledge.h"

namespace halfscope {

/// Fills in the dimensions of the node's first output that onnx leaves unknown as soon as a size is symbolic.
void refineShape(const Node& node, Knowledge& knowledge);

} // namespace halfscope
