#pragma once

#include "core/ops/op_info.h"

#include <string_view>

namespace halfscope {

/// The schema that ONNX gives an operator at an opset, or else the one that ONNX Runtime gives it. Null if neither
/// does.
const onnx::OpSchema* findSchema(std::string_view domain, std::string_view op, int opset);

} // namespace halfscope
