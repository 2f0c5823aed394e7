#pragma once

#include "core/inputs/distribution.h"
#include "core/model/array.h"
#include "core/model/model.h"

#include <filesystem>
#include <functional>

namespace halfscope {

/// Samples, made or read one at a time so that memory does not grow with their number.
struct SampleSource {
    std::size_t count = 0;
    std::function<Result<Sample>(std::size_t index)> get;
    /// A file's path, or a random sample's seed and number.
    std::function<std::string(std::size_t index)> nameOf;
    bool isRandom = false;
    /// For random samples, "batch=1, height=64".
    std::string sizes;
    /// What was left out, being no sample.
    std::vector<std::string> notices;
};

SampleSource concatenated(const std::vector<SampleSource>& sources);
/// Those at `indices`, in that order.
SampleSource subsetOf(const SampleSource& samples, const std::vector<std::size_t>& indices);

/// Each path is a file or folder that docs/formats.md lists.
/// Arrays are checked against the model's inputs, and converted where only their type differs.
Result<SampleSource> samplesFromFiles(const ModelPtr& model, const std::vector<std::filesystem::path>& paths);

/// The same for one sample. Arrays that the model does not take are dropped.
Result<Sample> fitSample(const Model& model, Sample found);

/// Those that every sample must give: they have no default, and are not of an optional type.
std::vector<ValueId> neededInputs(const Model& model);

using DimSizes = std::map<std::string, std::int64_t, std::less<>>;

/// What is not given is as usual.
struct RandomInputs {
    DimSizes dims;
    std::size_t count = 1;
    std::uint64_t seed = 0;
    std::map<std::string, Distribution, std::less<>> distributions; ///< By the input's id.

    bool operator==(const RandomInputs&) const = default;
};

/// The open dimensions of the model's inputs, each with its usual size. One without a name is called INPUT:AXIS.
DimSizes openDims(const Model& model);
/// Those, with `given` in their place. Fails if the model has no such dimension.
Result<DimSizes> chooseDims(const Model& model, const DimSizes& given);
/// "batch=1, height=64".
std::string describeDims(const DimSizes& dims);

/// The shape of an input of known rank, under dimensions from chooseDims().
std::vector<std::int64_t> inputShape(const Value& input, const DimSizes& dims);

/// Judged from the input's name and type, and from what the model does with it.
Distribution usualDistribution(const Model& model, ValueId input);

/// A seed gives the same samples on every system.
Result<SampleSource> randomSamples(const ModelPtr& model, const RandomInputs& settings);

} // namespace halfscope
