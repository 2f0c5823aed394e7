#pragma once

#include "core/placement/measurement.h"

namespace halfscope {

/// Reads ONNX Runtime's verbose log or its profiling JSON. Of a log with several sessions, it takes the one that names
/// most of the model's nodes. A run on another GPU than `gpu` is refused, unless it has times to give.
Result<Measurement> parseMeasurement(const Model& model, const Target& gpu, std::string text);
Result<Measurement> loadMeasurement(const Model& model, const Target& gpu, const std::filesystem::path& path);

/// Whether the start of a file is that of such a log or JSON.
bool looksLikeMeasurement(std::string_view start);

} // namespace halfscope
