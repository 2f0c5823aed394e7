#pragma once

#include "core/base/result.h"
#include "core/base/unique_names.h"
#include "core/rewrite/fusion/draft.h"
#include "core/target/target.h"

namespace halfscope {

/// The first with the standard Attention.
inline constexpr int attentionOpset = 23;

/// Whether each node that the target can run, as it is or in float16, still has a kernel at that opset.
bool keepsKernels(const Model& model, int opset, const Target& target);

/// Fails, naming a node, unless all nodes mean the same at that opset once upgradeNode() has seen them.
Result<> checkUpgrade(const Model& model, int opset);

/// Rewrites a node whose form changed on the way to the draft's opset. Its new constants go into `graph`.
void upgradeNode(const Draft& draft, const Node& node, onnx::NodeProto& proto, onnx::GraphProto& graph,
                 UniqueNames& names);

} // namespace halfscope
