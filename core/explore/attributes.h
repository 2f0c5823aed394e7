#pragma once

#include "core/model/model.h"

namespace halfscope {

/// Each attribute's name, and its value as short text.
std::vector<std::pair<std::string, std::string>> describeAttributes(const Model& model, const Node& node);

/// "[1, 64, -1]" for a tensor of a few numbers, else nothing.
std::string describeElements(const Model& model, const onnx::TensorProto& tensor);

} // namespace halfscope
