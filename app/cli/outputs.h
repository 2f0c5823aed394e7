#pragma once

#include "core/convert/conversion.h"

namespace halfscope::cli {

using Paths = std::vector<std::filesystem::path>;

/// Fails at once, not after the work, if `output` is one of the files being read or cannot be written.
/// An empty path passes.
Result<> checkOutput(const Model& model, const Paths& read, const std::filesystem::path& output);

} // namespace halfscope::cli
