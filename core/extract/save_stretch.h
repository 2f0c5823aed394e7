#pragma once

#include "core/base/job.h"
#include "core/extract/stretch.h"
#include "core/model/array.h"

namespace halfscope {

/// What one sample gave a stretch.
struct CaughtSample {
    std::size_t index = 0;
    std::map<ValueId, Array> inputs;
    /// The types and shapes of its outputs, without their data.
    std::map<ValueId, Array> outputs;
    float peak = 0; ///< The largest finite magnitude in the stretch.
    std::size_t nonFiniteTensors = 0;
    /// The runtime's error, if the model failed on this sample once the stretch had its inputs.
    std::string failure;
};

struct SavedStretch {
    std::vector<std::filesystem::path> files; ///< The model comes first.
    std::vector<std::string> inputs;          ///< By name.
    std::vector<std::string> outputs;
    std::vector<std::string> warnings;
};

/// "part.inputs.npz" for "part.onnx".
std::filesystem::path inputsPathOf(const std::filesystem::path& model);

/// Writes the stretch as a model of its own, and beside it the sample, if there is one. Weights are streamed.
Result<SavedStretch> saveStretch(const Model& model, const Stretch& stretch, const CaughtSample* sample,
                                 const std::filesystem::path& target, const JobContext& job);

} // namespace halfscope
