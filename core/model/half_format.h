#pragma once

#include "core/model/element_type.h"

#include <cmath>
#include <optional>

namespace halfscope {

/// What a conversion aims at. Fp32 narrows nothing.
enum class Format : std::uint8_t { Fp16, Bf16, Fp32 };

/// A float of sixteen bits.
struct HalfFormat {
    ElementType element;
    std::string_view name;
    float limit; ///< The largest finite number.
    float defaultThreshold;
    int lowestExponent; ///< That of the smallest subnormal number.
    int precisionBits;

    [[nodiscard]] float smallest() const { return std::ldexp(1.0F, lowestExponent); }
    /// Every whole number up to this one is exact.
    [[nodiscard]] float largestExactInteger() const { return std::ldexp(1.0F, precisionBits); }
};

inline constexpr HalfFormat float16{ElementType::Float16, "float16", halfLimit, 50000, -24, 11};
inline constexpr HalfFormat bfloat16{ElementType::BFloat16, "bfloat16", 0x1.FEp127F, 2.5e38F, -133, 8};

inline const HalfFormat& halfFormatOf(Format format) {
    return format == Format::Bf16 ? bfloat16 : float16;
}

inline bool isHalf(ElementType type) {
    return type == ElementType::Float16 || type == ElementType::BFloat16;
}

/// As `--to` spells it.
inline std::string_view keyOf(Format format) {
    return format == Format::Fp32 ? "fp32" : (format == Format::Bf16 ? "bf16" : "fp16");
}

inline std::optional<Format> formatWithKey(std::string_view key) {
    for (const Format format : {Format::Fp16, Format::Bf16, Format::Fp32})
        if (keyOf(format) == key)
            return format;
    return {};
}

} // namespace halfscope
