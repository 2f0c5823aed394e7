#pragma once

// The files that hold samples, other than numpy's.

#include "core/model/array.h"

#include <filesystem>
#include <functional>

namespace halfscope {

/// A sample that was found, but not yet read.
struct StoredSample {
    std::string name;
    std::function<Result<Sample>()> read;
};

/// A serialized TensorProto, as in ONNX's test_data_set_N folders, with the name that it carries.
Result<std::pair<std::string, Array>> readTensorFile(const std::filesystem::path& path);

/// Polygraphy's JSON: a list of feeds. All of them are read into memory.
Result<std::vector<StoredSample>> listPolygraphySamples(const std::filesystem::path& path);

} // namespace halfscope
