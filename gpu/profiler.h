#pragma once

#include "core/base/job.h"
#include "core/inputs/sample_source.h"
#include "core/ranges/profile.h"

#include <filesystem>

namespace halfscope {

struct RuntimeSettings {
    std::filesystem::path library; ///< Empty for the one that ships with Halfscope.
    int threads = 0;               ///< Zero leaves the choice to the runtime.
};

/// Runs the model on each sample and measures every float tensor, the weights included.
/// The runtime may crash or hang on a bad model, so the window calls this only in a child process.
Result<Profile> profileModel(const Model& model, const SampleSource& samples, const RuntimeSettings& settings,
                             const JobContext& job);

} // namespace halfscope
