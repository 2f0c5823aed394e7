#pragma once

#include "core/convert/conversion.h"
#include "core/pipeline/write_pipeline.h"

namespace halfscope {

struct PlannedFolder {
    std::vector<Delivery> deliveries;
    std::vector<std::string> warnings;
};

/// Makes the conversions of all members agree on the tensors between them. If some have a profile, those without one
/// are not converted blindly, but copied or left out.
Result<PlannedFolder> planFolder(const Pipeline& pipeline, std::span<const ConversionPtr> conversions,
                                 const JobContext& job);

} // namespace halfscope
