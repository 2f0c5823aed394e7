#pragma once

#include "core/base/job.h"
#include "core/model/model.h"
#include "gpu/engine.h"

namespace halfscope {

/// Loads the model on the engine's CUDA provider, runs nothing, and returns what the runtime logs about placement.
/// Pins that an export carries are honoured.
Result<std::string> logPlacement(const Model& model, const Engine& engine, GraphOptimizationLevel level,
                                 const JobContext& job);

/// The session settings under which the CUDA provider honours the pins of an export.
std::vector<std::pair<std::string, std::string>> pinEntries(const Model& model, const Engine& engine);

} // namespace halfscope
