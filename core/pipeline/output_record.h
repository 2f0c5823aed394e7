#pragma once

// An output folder lists what we wrote into it, so that the next export replaces nothing of the user's.

#include "core/base/result.h"

#include <filesystem>
#include <span>
#include <vector>

namespace halfscope {

inline constexpr std::string_view outputRecordName = ".halfscope-output.json";

Result<> recordOutput(const std::filesystem::path& folder, std::span<const std::filesystem::path> files);

/// The files in `folder` that we did not write, or that have changed since, relative to it.
Result<std::vector<std::filesystem::path>> usersFilesIn(const std::filesystem::path& folder);

} // namespace halfscope
