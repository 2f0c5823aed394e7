#pragma once

#include "core/rewrite/fusion/rules/attention_pattern.h"

namespace halfscope::rules {

/// A mask that hides the same keys from all queries of a batch item.
struct Padding {
    ValueId keeps = none<ValueId>; ///< Batch × keys, with 1 for a key that counts and 0 for one that is hidden.
    float hiddenScore = 0;         ///< What is added to a hidden key's score.
};

/// Takes such a mask out of the attention's biases, if one of them is that or has that added to it.
std::optional<Padding> takePadding(const Matcher& match, Attention& attention, const Dim& batch, const Dim& keys);

} // namespace halfscope::rules
