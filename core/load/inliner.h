#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

#include <unordered_map>

namespace halfscope {

struct InlinedCalls {
    IdVector<CallId, Call> calls;
    std::unordered_map<const onnx::NodeProto*, CallId> callOf;
};

/// Replaces each call of a local function by the function's body, so that every call has its own ranges and
/// precisions. Inlined nodes and tensors are named CALL/NAME. Unlike onnx's inliner, it tells where each came from.
Result<InlinedCalls> inlineFunctions(onnx::ModelProto& model);

} // namespace halfscope
