#pragma once

#include "core/model/model.h"

#include <span>

namespace halfscope {

/// How many of its first inputs make each element of the node's result. Zero if computeElement() does not know it.
std::size_t operandCountOf(const Node& node);

/// One element of the result, before it is rounded to its type.
double computeElement(const Node& node, std::span<const double> operands);

} // namespace halfscope
