#pragma once

#include "core/load/inliner.h"
#include "core/model/model.h"

namespace halfscope {

/// Fills in the graphs, nodes and values of `model` from its file, and links them. Types and ids are left empty.
void indexGraphs(Model& model, const InlinedCalls& inlined);

} // namespace halfscope
