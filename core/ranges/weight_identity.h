#pragma once

// Whether a model still has the weights that a profile was made with. All of this touches the disk.

#include "core/base/job.h"
#include "core/model/model.h"
#include "core/ranges/profile.h"

namespace halfscope {

/// Notes in `profile` a digest of every byte of the weights, which does not depend on how they are stored, and a stamp
/// of their files.
Result<> recordWeights(const Model& model, Profile& profile, const JobContext& job);

/// `profile` must be of the same graph. All weights are read, unless their files are the very ones that it stamped.
Result<bool> hasProfiledWeights(const Model& model, const Profile& profile, const JobContext& job);

} // namespace halfscope
