#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace halfscope::gpu_check {

/// Writes the seeded weights that the folder's weights.json asks for, unless they are there.
Result<> fillWeights(const std::filesystem::path& folder);

} // namespace halfscope::gpu_check
