#pragma once

#include "core/rewrite/fusion/patch.h"

namespace halfscope {

/// The elements of each small tensor that is the same on every run, computed in its own precision. Integers too large
/// for a double are rounded.
IdVector<ValueId, std::optional<Numbers>> evaluateSmallConstants(const Model& model);

} // namespace halfscope
