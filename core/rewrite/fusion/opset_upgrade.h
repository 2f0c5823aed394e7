#pragma once

#include "core/base/result.h"
#include "core/base/unique_names.h"
#include "core/model/model.h"

namespace halfscope {

/// Fails, naming a node, unless all nodes mean the same at that opset once upgradeNode() has seen them.
Result<> checkUpgrade(const Model& model, int opset);

/// Rewrites a node of the source whose form changed on the way to `opset`. Its new constant goes into `graph`.
void upgradeNode(const Node& node, int opset, onnx::NodeProto& proto, onnx::GraphProto& graph, UniqueNames& names);

} // namespace halfscope
