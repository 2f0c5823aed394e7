#pragma once

#include "core/precision/plan.h"

#include <unordered_map>

namespace halfscope {

class ModelCopy;

/// The tensors of a copy whose data is to be narrowed, each with the value that it holds.
using NarrowedTensors = std::unordered_map<const onnx::TensorProto*, ValueId>;

/// Edits the graphs of `copy` as the plan says: types, names, order and Casts. Tensor data is left to the caller.
NarrowedTensors applyPlan(const Plan& plan, ModelCopy& copy);

} // namespace halfscope
