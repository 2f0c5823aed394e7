#pragma once

#include "core/target/target.h"

namespace halfscope {

/// Fails if ONNX Runtime would load the node on CUDA, and then fail to run it at a size that the model allows.
Result<> checkCudaLaunch(const Candidate& candidate);

} // namespace halfscope
