#pragma once

// The folders that capture_inputs.py writes: one for each model of a pipeline.

#include "core/base/result.h"

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace halfscope {

struct Capture {
    std::filesystem::path folder;
    /// Where the model was when it was recorded, perhaps on another machine. Empty if that is unknown.
    std::filesystem::path model;
    std::vector<std::string> inputs;
};

/// Nothing unless the folder has a manifest of ours. One that cannot be read is an error.
Result<std::optional<Capture>> captureAt(const std::filesystem::path& folder);

/// The captures right below `root`, sorted. None if it is not such a folder.
Result<std::vector<Capture>> capturesIn(const std::filesystem::path& root);

/// The one of `models` that was recorded: the same file, or else the best match by path, or else by input names.
/// Empty if none fits, or several fit equally.
std::filesystem::path recordedModel(const Capture& capture, std::span<const std::filesystem::path> models);

} // namespace halfscope
