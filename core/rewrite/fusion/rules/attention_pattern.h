#pragma once

#include "core/rewrite/fusion/matcher.h"

namespace halfscope::rules {

/// Added to the scores.
struct Bias {
    ValueId value;
    double factor = 1;
    Shape scores; ///< Their shape at this point, before the bias.
    Shape result; ///< And after it.
    /// For Where: `value` is its condition, and this what stands for a masked score.
    ValueId fill = none<ValueId>;
    bool keepsIfTrue = true;

    [[nodiscard]] std::size_t rank() const { return scores.size(); }
};

struct Attention {
    ValueId query = none<ValueId>;
    ValueId keysTransposed = none<ValueId>;
    ValueId values = none<ValueId>;
    ValueId output = none<ValueId>;
    double scale = 1;
    std::vector<Bias> biases; ///< In the order in which they apply.
    bool zeroesNan = false;
};

/// Whether a Reshape only regroups the axes before the last two.
bool keepsMatrices(const Matcher& match, const Node& reshape);

/// From a Softmax. Neither product of what it finds broadcasts, and no bias widens the scores.
Result<Attention> matchAttention(Matcher& match);

} // namespace halfscope::rules
