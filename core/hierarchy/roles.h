#pragma once

// What a tensor is for, judged by the operators around it.

#include "core/model/model.h"

namespace halfscope {

/// "mask", "position bias" or "rotary", for a tensor that many layers read. Empty if it is none of these.
std::string roleOf(const Model& model, ValueId value);

/// Whether it holds, rearranged at most, what an attention reads as its keys or values.
bool holdsKeysOrValues(const Model& model, ValueId value);

} // namespace halfscope
