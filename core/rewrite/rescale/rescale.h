#pragma once

#include "core/rewrite/stage.h"

namespace halfscope {

/// Folds powers of two into weights, so that tensors which come near float16's limit fit it. In float32 the result
/// computes the same bits. It takes a profile, and changes nothing without one.
Result<StagePtr> rescale(const Stage& stage, const Target& target, const JobContext& job);

} // namespace halfscope
