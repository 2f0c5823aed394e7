#pragma once

#include "core/base/job.h"
#include "core/inputs/sample_source.h"
#include "core/ranges/profile.h"
#include "gpu/engine.h"

namespace halfscope {

struct Profiled {
    Profile profile;
    /// Why it holds only the first of the samples.
    std::optional<Error> interruption;
};

/// Runs the model on each sample and measures every float tensor, the weights included. It fails only if no sample
/// was finished.
Result<Profiled> profileModel(const Model& model, const SampleSource& samples, const Engine& engine,
                              const JobContext& job);

} // namespace halfscope
