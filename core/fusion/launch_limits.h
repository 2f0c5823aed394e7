#pragma once

#include "core/base/result.h"
#include "core/fusion/patch_builder.h"

namespace halfscope {

/// Fails if ONNX Runtime would load a patch's node on CUDA, and then fail to run it at a size that the model allows.
Result<> checkLaunchLimits(const Draft& draft, const PatchBuilder& build, const Patch::NewNode& node);

} // namespace halfscope
