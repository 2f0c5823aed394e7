#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <vector>

namespace halfscope {

struct RuntimeCandidate {
    std::string origin; ///< "--runtime", "the active Python environment".
    std::filesystem::path library;
    bool hasCuda = false;
};

/// `given`, or else what HALFSCOPE_RUNTIME says. Empty if the user has named no runtime.
std::filesystem::path namedRuntime(const std::filesystem::path& given);

/// The one that the user named, or else those that were found, in the order of preference. The shipped one is not among
/// them.
Result<std::vector<RuntimeCandidate>> findRuntimes(const std::filesystem::path& given);

/// pip puts NVIDIA's libraries where only Python's own loading finds them.
void preloadNvidiaPackages(const std::filesystem::path& runtime);

} // namespace halfscope
