#pragma once

// A skip norm adds two tensors and normalizes the sum in one kernel. Fusions emit it, and the runtime's default
// optimizer makes one of an Add and a layer norm by itself.

#include "core/model/model.h"

namespace halfscope {

/// The Add that the optimizer would fuse with `norm`, or none. `norm` is a LayerNormalization, or the Sub that centres
/// the input of one that is spelled out.
NodeId addFusedInto(const Model& model, const Node& norm);

} // namespace halfscope
