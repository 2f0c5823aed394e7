#pragma once

#include "core/model/model.h"

namespace halfscope {

class ModelCopy;

/// Gives each value of `model` its new name throughout the copy. It also sorts the nodes, so that they
/// keep their numbers when the copy is loaded.
void renameValues(const Model& model, ModelCopy& copy, const IdVector<ValueId, std::string>& names);

} // namespace halfscope
