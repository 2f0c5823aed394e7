#pragma once

#include "core/inputs/sample_groups.h"
#include "core/pipeline/pipeline.h"
#include "gpu/job/recording.h"

namespace halfscope {

/// The samples of each member. One that the run never called has none.
Result<std::vector<GroupedSamples>> gatherSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                                  const SampleRequest& request, WorkFolder& work, const Steps& steps);

/// The same, ungrouped: each member gets a list of the sources for it. A recording goes to the usual work folder.
Result<std::vector<std::vector<SampleSource>>> findSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                                           const SampleRequest& request, const Steps& steps);

} // namespace halfscope
