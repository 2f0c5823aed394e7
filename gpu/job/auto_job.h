#pragma once

// The whole job: from a model or a pipeline's folder to a judged half-precision one.

#include "gpu/devices.h"
#include "gpu/job/member_samples.h"
#include "gpu/job/prover.h"

namespace halfscope {

struct AutoRequest {
    Pipeline pipeline;
    /// For each member, its model and the user's choices.
    std::vector<ConversionPtr> starts;
    /// If so, and CUDA is not the device, the fusions that only CUDA runs are left out where the user chose none.
    bool fitsFusionsToDevice = false;
    SampleRequest samples;
    Prover::Settings proving;
    std::optional<double> errorLimit;    ///< The one among the measures, for the projects that are saved.
    std::filesystem::path output;        ///< Empty to write no model.
    std::filesystem::path projectFolder; ///< Where to save the plans that were judged, if anywhere.
    std::filesystem::path workBase;      ///< See WorkFolder::open().
    bool writesIfFailed = false;
};

/// Runs work on a device, as Devices::run() does.
using OnDevice = std::function<Result<>(const Demand&, const Devices::Work&)>;

/// A conversion that misses its limit is an outcome, and no failure. Nothing is written before the last step.
Result<Outcome> runAutoJob(const AutoRequest& request, const OnDevice& onDevice, const Steps& steps);

} // namespace halfscope
