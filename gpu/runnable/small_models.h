#pragma once

// Models with no weights, with which a device is tested.

#include "core/model/array.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {

/// From ONNX's text format.
Result<RunnableModel> runnableFromText(const char* text);

/// The node's operator, attributes, omitted slots and opsets, with no names. Equal for nodes that do the same work.
std::string formOf(const onnx::NodeProto& node, const onnx::ModelProto& model);

/// A model of that one node, and the sample for it. `inputs` are those that the node does not omit, in order.
std::pair<RunnableModel, Sample> isolate(const FusedNode& node, std::vector<Array> inputs);

} // namespace halfscope
