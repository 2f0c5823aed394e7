#pragma once

#include "core/inference/knowledge.h"

namespace halfscope {

/// Forgets the sizes of a node's results on which onnx's inference and ONNX Runtime's kernels disagree. Returns whether
/// there were any.
bool forgetDisputedSizes(const Node& node, Knowledge& knowledge);

} // namespace halfscope
