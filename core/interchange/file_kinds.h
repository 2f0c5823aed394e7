#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace halfscope {

enum class FileKind : std::uint8_t { Model, ModelFolder, Project, Profile, Rules, Pins, Measurement, Samples, Media };

/// What a dropped path is, by its content where that tells, else by its name. Anything unknown is tried as a model.
FileKind kindOf(const std::filesystem::path& path);

/// The .onnx files in a pipeline's folder and its subfolders, sorted.
std::vector<std::filesystem::path> modelsIn(const std::filesystem::path& folder);

} // namespace halfscope
