#pragma once

#include "core/inputs/array.h"
#include "core/model/model.h"

#include <filesystem>
#include <functional>

namespace halfscope {

/// Samples, made or read one at a time so that memory does not grow with their number.
struct SampleSource {
    std::size_t count = 0;
    bool isRandom = false;
    std::function<Result<Sample>(std::size_t index)> get;
    /// For messages: a file's path, or the sizes that random inputs were given.
    std::function<std::string(std::size_t index)> describe;
};

/// Each path is an .npz file, an .npy file for a model with one input, or a folder of such files.
/// Arrays are checked against the model's inputs, and converted where only their type differs.
Result<SampleSource> samplesFromFiles(const ModelPtr& model, const std::vector<std::filesystem::path>& paths);

using DimSizes = std::map<std::string, std::int64_t, std::less<>>;

struct RandomInputs {
    DimSizes dims; ///< Those not given take their usual size.
    std::size_t count = 1;
    std::uint64_t seed = 0;
};

/// The open dimensions of the model's inputs, each with its usual size. One without a name is called INPUT:AXIS.
DimSizes openDims(const Model& model);

/// Normal floats, ones for masks, and integers that are valid for the tables that they index.
/// A seed gives the same samples on every system.
Result<SampleSource> randomSamples(const ModelPtr& model, const RandomInputs& settings);

} // namespace halfscope
