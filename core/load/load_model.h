#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

#include <filesystem>

namespace halfscope {

/// Reads a model, inlines its functions, and infers types and shapes. Reads no large weight.
/// A model with missing data or a broken graph opens too, with notices.
Result<ModelPtr> loadModel(const std::filesystem::path& path, const JobContext& job = {});

/// The same for a file that has been read, or made in memory.
Result<ModelPtr> buildModel(const std::shared_ptr<ModelFile>& file, const JobContext& job = {});

/// Fails, naming the cause, if the graph has a cycle or the like.
Result<> requireSound(const Model& model);
/// Likewise, and also unless all of its weights can be read.
Result<> requireComplete(const Model& model);

} // namespace halfscope
