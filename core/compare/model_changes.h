#pragma once

#include "core/compare/weight_comparer.h"

namespace halfscope {

/// The element types in which a model takes and gives its values, by input and by output. Empty for those declared.
struct EndTypes {
    std::map<ValueId, ElementType> inputs;
    std::map<ValueId, ElementType> outputs;
};

/// How the names, types, shapes and order of the inputs and outputs differ, and the opsets and the metadata.
std::vector<Detail> compareDeclarations(const Model& first, const Model& second, const EndTypes& ofSecond);

} // namespace halfscope
