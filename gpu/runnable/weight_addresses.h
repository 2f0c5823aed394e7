#pragma once

#include "core/model/tensor_store.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {

/// Points each large tensor of `model` at a file that the runtime can map, and notes those files in `runnable`.
/// Derived weights are streamed to a temporary file, so no size of them passes through memory.
Result<> pointAtWeights(onnx::ModelProto& model, const TensorStore& store, RunnableModel& runnable,
                        const JobContext& job);

} // namespace halfscope
