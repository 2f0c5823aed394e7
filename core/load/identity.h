#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

namespace halfscope {

/// Gives each node and value its text id. Saved files depend on these rules, which docs/formats.md states.
void assignIds(Model& model);

/// Sixteen hex digits for the nodes, their attributes and links, and the types and shapes of the weights.
std::string structureFingerprint(const Model& model);

/// Tells two trainings of one structure apart, by the first bytes of each weight. Touches the disk.
Result<std::string> weightsFingerprint(const Model& model);

} // namespace halfscope
