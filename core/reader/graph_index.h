#pragma once

#include "core/model/model.h"
#include "core/reader/inliner.h"

namespace halfscope {

/// Fills in the graphs, nodes and values of `model` from its file, and links them. Types and ids are left empty.
void indexGraphs(Model& model, const InlinedCalls& inlined);

} // namespace halfscope
