#pragma once

#include "core/inputs/sample_source.h"
#include "gpu/custom_op.h"
#include "gpu/session.h"

#include <set>

namespace halfscope {

/// One model run on all samples, with probes on some of its tensors. On the CPU, half precision is emulated.
struct ProbedRun {
    std::vector<ValueId> probed;
    CustomOp::Compute onCpu;
    /// Without it, the runtime copies each probed tensor to the host.
    CustomOp::Compute onCuda;
    Session::Outputs outputs = Session::Outputs::Drop;
    /// Gets the outputs, and the seconds that the model took.
    std::function<Result<>(std::size_t sample, std::vector<Array> outputs, double seconds)> afterSample;
    /// Drops what the probes have seen of a sample that must be run again.
    std::function<Result<>()> forgetSample;
    bool emulatesSkipNormSums = false;
    int disturbedBits = 0; ///< See Instrumentation.
    std::string activity = "Running";
};

/// The runtime may crash or hang on a bad model, so the window calls this only in a child process.
Result<> runProbed(const Model& model, const SampleSource& samples, const Engine& engine, const ProbedRun& run,
                   const JobContext& job);

/// The model as it is, but for the operators that the device lacks.
Result<RunnableModel> makePlainRunnable(const Model& model, const Engine& engine, const JobContext& job);

bool isEmulated(const Model& model, const Engine& engine);

/// The same samples in the types that another form of their model takes. Both arguments must outlive the result.
SampleSource fittedTo(const Model& model, const SampleSource& samples);

/// Reads every sample once, so that a bad file is reported now and not after hours. Returns the inputs that they feed.
Result<std::set<std::string>> checkSamples(const SampleSource& samples, const JobContext& job);

} // namespace halfscope
