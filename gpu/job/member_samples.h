#pragma once

#include "core/inputs/sample_groups.h"
#include "core/pipeline/pipeline.h"
#include "gpu/job/recording.h"

namespace halfscope {

/// Where the samples come from. With neither a recording nor files, they are random.
struct SampleRequest {
    RecordingRequest recording;
    std::vector<std::filesystem::path> files;
    RandomInputs random;
};

/// The samples of each member. One that the run never called has none.
Result<std::vector<GroupedSamples>> gatherSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                                  const SampleRequest& request, WorkFolder& work, const Steps& steps);

/// The same for files or random inputs, ungrouped: each member gets a list of the sources for it.
Result<std::vector<std::vector<SampleSource>>> findSamples(const Pipeline& pipeline, std::span<const ModelPtr> models,
                                                           const SampleRequest& request, const Steps& steps);

} // namespace halfscope
