#pragma once

#include "core/rewrite/fusion/patch_builder.h"
#include "core/rewrite/fusion/rules/padding.h"

namespace halfscope::rules {

struct MultiHead {
    /// Each is batch × sequence × channels.
    ValueId queries = none<ValueId>;
    ValueId keys = none<ValueId>;
    ValueId values = none<ValueId>;
    /// None, or four axes that end in queries × keys.
    ValueId bias = none<ValueId>;
    std::optional<Padding> padding;
    std::int64_t heads = 1;
    double scale = 1;
    /// The value whose elements the result holds.
    ValueId source = none<ValueId>;
};

/// Adds a MultiHeadAttention in a form that each of its CUDA kernels computes rightly, and returns its result.
ValueId addMultiHeadAttention(const Matcher& match, PatchBuilder& build, MultiHead attention);

} // namespace halfscope::rules
