#pragma once

#include "core/target/target.h"
#include "gpu/runnable/half_emulation.h"

namespace halfscope {

/// Whether spellOutMissingOps() puts other nodes in its place.
bool isSpelledOut(const Node& node, const Target& device);

/// Spells out, in standard operators, those of ONNX Runtime's own that CUDA runs and `device` does not, and returns how
/// many there were. `isEmulated` says that the copy has float32 where the model has half precision.
std::size_t spellOutMissingOps(const Model& model, const Target& device, ModelCopy& copy, NodeLists& lists,
                               bool isEmulated);

} // namespace halfscope
