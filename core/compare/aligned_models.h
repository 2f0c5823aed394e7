#pragma once

#include "core/compare/difference.h"

namespace halfscope {

/// Two models in a form in which their runs can be judged against each other, which goes by the names of tensors.
/// Their nodes have the numbers of the originals', and their weights are still the originals'.
struct AlignedModels {
    ModelPtr first;  ///< Without the outputs that the second lacks.
    ModelPtr second; ///< Each tensor has the name of its counterpart, or else one that the first model lacks.
};

/// Fails if no output or not every input has a counterpart.
Result<AlignedModels> alignModels(const Difference& difference, const JobContext& job);

} // namespace halfscope
