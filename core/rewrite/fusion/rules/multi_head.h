#pragma once

#include "core/rewrite/fusion/patch_builder.h"

namespace halfscope::rules {

struct MultiHead {
    /// Each is batch × sequence × channels.
    ValueId queries = none<ValueId>;
    ValueId keys = none<ValueId>;
    ValueId values = none<ValueId>;
    /// None, or four axes that end in queries × keys.
    ValueId bias = none<ValueId>;
    std::int64_t heads = 1;
    double scale = 1;
    bool hasAsManyKeysAsQueries = false;
    /// The value whose elements the result holds.
    ValueId source = none<ValueId>;
};

/// Adds a MultiHeadAttention in a form that each of its CUDA kernels computes rightly, and returns its result.
ValueId addMultiHeadAttention(const Matcher& match, PatchBuilder& build, MultiHead attention);

/// Whether both values are sure to have the open `size` on every run. That inference gives both this size is not
/// enough: where two open sizes meet in a broadcast it keeps one of them, which may turn out to be 1.
bool surelyShareSize(const Matcher& match, ValueId first, ValueId second, const Dim& size);

} // namespace halfscope::rules
