#pragma once

#include "core/inference/knowledge.h"

namespace halfscope {

/// Whether the axes and counts among its attributes are such as a real model could have.
bool hasSensibleAttributes(const Node& node);

/// Whether the node meets what onnx's inference functions take on trust, beyond what its schema checks. They divide by
/// counts, index by axes and allocate by lengths, so a node that does not could end the process.
bool isSafeToInfer(const Node& node, Knowledge& knowledge);

} // namespace halfscope
