#pragma once

#include "core/base/job.h"
#include "core/precision/plan.h"

#include <filesystem>

namespace halfscope {

struct Exported {
    /// The plan that was written. It differs from the one given if a weight turned out not to fit.
    PlanPtr plan;
    /// The ranges given, and those of the weights that were narrowed.
    RangeTable ranges;
    std::vector<std::filesystem::path> files;
    std::vector<std::string> warnings;
};

/// Writes the converted model, in memory that does not depend on the size of its weights. The source is never touched.
/// An earlier export at `target` stays whole until the new one is on disk.
Result<Exported> exportModel(PlanPtr plan, RangeTable ranges, const std::filesystem::path& target,
                             const JobContext& job = {});

/// What an export of ours records that it was planned for. The default for any other model.
const Target& plannedTargetOf(const Model& exported);

} // namespace halfscope
