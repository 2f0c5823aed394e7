#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace halfscope {

/// Writes a small UNet with seeded weights. Like real ones that give black images, it is sound in float32, and
/// overflows float16 in its middle attention and in the residual stream of its last block.
Result<> writeSampleModel(const std::filesystem::path& target);

} // namespace halfscope
