#pragma once

#include "core/export/export_model.h"
#include "core/pipeline/pipeline.h"
#include "core/rewrite/stage.h"

namespace halfscope {

/// What becomes of one member in the output.
struct Delivery {
    enum class Kind : std::uint8_t { Converted, Copied, LeftOut };

    Kind kind = Kind::LeftOut;
    ModelPtr source;
    PlanPtr plan; ///< Like the rest, only for one that is converted.
    RangesPtr ranges;
    std::vector<Rescaling> rescalings;
};

struct WrittenPipeline {
    std::vector<std::filesystem::path> files;
    std::vector<std::optional<Exported>> exports; ///< One for each member.
};

/// Fails at once, not after the work, if writing `output` would lose anything but an earlier export. Writes nothing.
Result<> checkPipelineOutput(const Pipeline& pipeline, const std::filesystem::path& output);

/// Writes the same layout to `output`, whole or not at all, with a delivery for each member and a copy of every other
/// file. What the user has added to an earlier output stays.
Result<WrittenPipeline> writePipeline(const Pipeline& pipeline, std::span<const Delivery> deliveries,
                                      const std::filesystem::path& output, const JobContext& job);

} // namespace halfscope
