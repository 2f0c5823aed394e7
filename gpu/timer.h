#pragma once

#include "core/base/job.h"
#include "core/inputs/sample_source.h"
#include "gpu/engine.h"

namespace halfscope {

struct TimingSettings {
    /// For each sample. With zero, as many as fit into a few seconds.
    std::size_t runs = 0;
    GraphOptimizationLevel optimization = ORT_ENABLE_ALL;
};

struct Timing {
    /// With several samples, the median of their medians.
    double medianSeconds = 0;
    double fastestSeconds = 0;
    std::size_t runs = 0;
    std::size_t expandedNodes = 0; ///< As in RunnableModel.
};

/// Runs the model as a user's program would, with its inputs on the device, and leaves out the first runs of each
/// sample.
Result<Timing> timeModel(const Model& model, const SampleSource& samples, const Engine& engine,
                         const TimingSettings& settings, const JobContext& job);

/// The runtime's profiling JSON for a few runs. Optimization is off, so that its nodes are the model's.
Result<std::string> timeNodes(const Model& model, const SampleSource& samples, const Engine& engine,
                              const JobContext& job);

} // namespace halfscope
