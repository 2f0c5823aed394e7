#pragma once

#include "core/base/scratch_folder.h"
#include "core/convert/conversion.h"

namespace halfscope::cli {

using Paths = std::vector<std::filesystem::path>;

/// Fails at once, not after the work, if `output` is one of the files being read or cannot be written.
/// An empty path passes.
Result<> checkOutput(const Model& model, const Paths& read, const std::filesystem::path& output);

/// Exports into `folder`, in place of the last such export, and opens the result.
Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job);

} // namespace halfscope::cli
