#pragma once

#include "core/writer/half_emulation.h"

namespace halfscope {

/// Spells out, in standard float32 operators, those of ONNX Runtime's own that its CPU provider cannot run.
void expandCudaOnlyOps(const Model& model, ModelCopy& copy, NodeLists& lists);

} // namespace halfscope
