#pragma once

#include "core/base/job.h"

#include <optional>
#include <vector>

namespace halfscope {

/// Runs a program to its end, and hands on each line that it writes to either stream. A stop request ends it.
/// Returns its exit code, or nothing if there is no such program.
Result<std::optional<int>> runChild(const std::vector<std::string>& command,
                                    const std::function<void(std::string_view)>& takeLine, const JobContext& job);

} // namespace halfscope
