#pragma once

// Masks and position biases are formulas: each of their elements follows from one element of another tensor. Working
// such a formula out shows what it does, however the exporter has spelled it.

#include "core/rewrite/fusion/matcher.h"

namespace halfscope {

struct Tabulated {
    Numbers results; ///< One for each point. NaN where a Cast had no defined result.
    /// The shape that the argument's elements have taken, in their own order. The result may be broadcast from that.
    Shape layout;
};

/// The values on one path back from `result` through elementwise nodes, the farthest first.
std::vector<ValueId> possibleArgumentsOf(const Matcher& match, ValueId result);

/// What `result` holds where `argument` holds each of the points. Nothing if it depends on anything else.
std::optional<Tabulated> tabulate(const Matcher& match, ValueId result, ValueId argument, const Numbers& points);

/// Whether both are known to be equal, but for axes of size 1 in front.
bool isSameLayout(Shape first, Shape second);

} // namespace halfscope
