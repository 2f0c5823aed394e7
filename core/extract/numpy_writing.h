#pragma once

#include "core/base/file.h"
#include "core/base/job.h"
#include "core/model/array.h"
#include "core/model/model.h"

// numpy has no bfloat16, so that is written as float32, which holds it exactly.
namespace halfscope {

/// Streams a constant into a .npy file, which appears whole or not at all. The model is never overwritten.
Result<> saveWeightAsNpy(const Model& model, ValueId weight, const std::filesystem::path& target,
                         const JobContext& job = {});

/// As numpy's savez() does. The file must be empty.
Result<> writeNpz(const File& file, const std::map<std::string, const Array*>& arrays);

} // namespace halfscope
