#pragma once

#include "core/writer/half_emulation.h"

namespace halfscope {

/// Whether expandCudaOnlyOps() puts other nodes in its place.
bool isSpelledOut(const Node& node);

/// Spells out, in standard operators, those of ONNX Runtime's own that only its CUDA provider can run, and returns how
/// many there were. `isEmulated` says that the copy has float32 where the model has half precision.
std::size_t expandCudaOnlyOps(const Model& model, ModelCopy& copy, NodeLists& lists, bool isEmulated);

} // namespace halfscope
