#pragma once

#include "core/model/onnx_fwd.h"

#include <vector>

namespace halfscope {

/// The graph's nodes with producers before consumers; what a body captures counts as consumed by its owner.
/// A sorted graph keeps its order. A cycle is broken anywhere.
std::vector<const onnx::NodeProto*> sortedNodes(const onnx::GraphProto& graph);

} // namespace halfscope
