#pragma once

// A mask hides a score by adding a hugely negative number. A floor does the same within half precision, as long as
// the scores stay under half of it. A row that is wholly masked then stays finite, though it is not float32's.

#include "core/model/half_format.h"
#include "core/ops/op_traits.h"

namespace halfscope {

inline double maskFloorOf(const HalfFormat& format) {
    return format.element == ElementType::Float16 ? -24576 : -0x1p125;
}

/// For float16. No score comes near bfloat16's floor.
inline constexpr double largestMaskedScore = 12000;

inline bool passesMaskOn(const Node& node) {
    using enum Trait;
    return hasAny(node, {MovesData, Scatters, Casts, Adds, Multiplies, Selects});
}

/// Whether a fused attention is told by integers which keys are padding. Its kernel then hides them in float32.
inline bool takesPadding(const Node& node) {
    return node.domain == microsoftDomain &&
           ((node.op == "Attention" && node.hasInput(3)) || (node.op == "MultiHeadAttention" && node.hasInput(4)));
}

/// The input that a fused attention adds to its scores, if it has one.
inline std::optional<std::size_t> biasSlotOf(const Node& node) {
    const bool isRuntimes =
        node.domain == microsoftDomain && (node.op == "Attention" || node.op == "MultiHeadAttention");
    const std::size_t slot = isRuntimes ? 5 : 3;
    return (isRuntimes || node.is("Attention")) && node.hasInput(slot) ? std::optional(slot) : std::nullopt;
}

} // namespace halfscope
