#pragma once

// Vectorized loops over tensor elements. Each picks the best instructions that the processor has.

#include "core/model/element_type.h"
#include "core/ranges/histogram.h"
#include "core/ranges/range.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace halfscope {

/// Also adds to `exponents`, if that is given.
Range measure(std::span<const float> elements, ExponentCounts* exponents = nullptr);

/// The same for raw float32, float16 or bfloat16 data, which must be aligned for its type.
Range measure(ElementType type, std::span<const std::byte> bytes, ExponentCounts* exponents = nullptr);

/// Whether measure() takes the type.
bool isMeasurable(ElementType type);

/// Rounds to the nearest float16 or bfloat16, ties to even. `halves` must be as long as `elements`.
void narrow(ElementType half, std::span<const float> elements, std::span<std::uint16_t> halves);
/// The inverse, which is exact.
void widen(ElementType half, std::span<const std::uint16_t> halves, std::span<float> elements);
/// Both in turn. The spans may be the same.
void roundThrough(ElementType half, std::span<const float> elements, std::span<float> rounded);

inline std::span<const float> asFloats(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
}

} // namespace halfscope
