#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

#include <map>

namespace halfscope {

/// Sets each node's schema and each value's type and shape, and adds notices on what stays unknown.
/// What the file declares counts only where inference has no answer, since declarations go stale.
/// Fails only when cancelled.
Result<> inferTypes(Model& model, const JobContext& job);

/// The types that the values take when the inputs have these shapes.
IdVector<ValueId, ValueType> inferTypesFor(const Model& model,
                                           const std::map<ValueId, std::vector<std::int64_t>>& inputShapes);

} // namespace halfscope
