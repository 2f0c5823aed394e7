// A placement in words.
#pragma once

#include "core/placement/placement.h"

namespace halfscope {

/// How the gravest of placementWarnings() start.
inline constexpr std::string_view willNotLoad = "the model will not load: ";

/// The `device` of `place --json`.
std::string_view deviceOf(const Placement& placement, NodeId node);

std::string explain(const Placement& placement, NodeId node);

/// The same for one step, without regard to functions or pins that fail.
std::string explainStep(const Placement& placement, StepIndex index);

/// Nodes that nothing can run, pins that will not hold, and an opset that the runtime refuses.
std::vector<std::string> placementWarnings(const Model& model, const Placement& placement);

} // namespace halfscope
