#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

namespace halfscope {

/// Sets each node's schema and each value's type and shape, and adds notices on what stays unknown.
/// What the file declares counts only where inference has no answer, since declarations go stale.
/// Fails only when cancelled.
Result<> inferTypes(Model& model, const JobContext& job);

} // namespace halfscope
