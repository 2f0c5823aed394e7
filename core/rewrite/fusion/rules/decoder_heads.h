#pragma once

#include "core/rewrite/fusion/matcher.h"

namespace halfscope::rules {

/// Where a decoder's keys or values come from. Each of these is batch × heads × sequence × size.
struct DecoderHeads {
    ValueId all = none<ValueId>;   ///< Before each head is repeated for the queries' heads that share it.
    ValueId fresh = none<ValueId>; ///< Those of the new tokens. With no cache, that is all of them.
    ValueId past = none<ValueId>;

    [[nodiscard]] DecoderHeads withoutCache() const { return {.all = all, .fresh = all}; }
};

struct KeysAndValues {
    DecoderHeads keys;
    DecoderHeads values;

    [[nodiscard]] bool hasCache() const { return keys.past != none<ValueId>; }
    [[nodiscard]] KeysAndValues withoutCache() const { return {keys.withoutCache(), values.withoutCache()}; }
};

/// Nothing unless they are shared between heads, or come from a cache.
std::optional<KeysAndValues> findDecoderHeads(const Matcher& match, ValueId keysTransposed, ValueId values);

} // namespace halfscope::rules
