#pragma once

#include "core/extract/save_stretch.h"
#include "core/inputs/sample_source.h"
#include "gpu/engine.h"

namespace halfscope {

/// Runs the whole model, and keeps what the worst sample gave the stretch: one on which the model fails, else the one
/// with the most tensors that are not finite, else the one with the highest peak. A loop's turns compete likewise.
Result<CaughtSample> catchSample(const Model& model, const Stretch& stretch, const SampleSource& samples,
                                 const Engine& engine, const JobContext& job);

} // namespace halfscope
