#pragma once

// A pipeline as a folder with a project for each of its models.

#include "core/pipeline/outcome.h"

namespace halfscope {

std::filesystem::path projectPathOf(const std::filesystem::path& folder, const std::string& memberName);

/// Saves each plan that was judged, with its profile beside it, and notes the path in the outcome.
Result<> saveJudgedPlans(Outcome& outcome, const std::filesystem::path& folder);

} // namespace halfscope
