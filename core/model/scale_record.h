#pragma once

// A rescaled model says in its metadata which of its tensors are scaled, so that they can be compared with the
// source's.

#include "core/model/model.h"

#include <map>

namespace halfscope {

/// By a tensor's id, the exponent e for which it holds its true values times 2^-e.
using ScaleRecord = std::map<std::string, int, std::less<>>;

/// Empty if it has none, or one that cannot be read.
ScaleRecord recordedScales(const Model& model);
void recordScales(onnx::ModelProto& model, const ScaleRecord& record);

} // namespace halfscope
