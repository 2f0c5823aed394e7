#pragma once

// What one thread of the range kernel does, and how its findings become a `Measured`.
// Needs no CUDA header, so that the very same code is tested on the CPU.

#include "gpu/cuda/module_api.h"

#include <cmath>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
#define HS_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define HS_HOST_DEVICE inline
#endif

#ifdef __CUDA_ARCH__
#define HS_UNROLL _Pragma("unroll")
#else
#define HS_UNROLL
#endif

namespace halfscope::cuda {

constexpr std::uint32_t signBit = 0x80000000;
constexpr std::uint32_t infinityBits = 0x7F800000;
constexpr std::uint32_t vanishingBits = 0x33000000; // 2^-25
constexpr std::uint32_t exponentCount = 256;

/// Within a launch, indices and counters have 32 bits. So a longer tensor takes several launches.
constexpr std::uint32_t launchLimit = std::uint32_t{1} << 30;

template <Element Type>
using Stored = std::conditional_t<Type == Element::Float32, std::uint32_t, std::uint16_t>;

HS_HOST_DEVICE float floatOf(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HS_HOST_DEVICE std::uint32_t bitsOf(float value) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HS_HOST_DEVICE std::uint32_t larger(std::uint32_t a, std::uint32_t b) {
    return a > b ? a : b;
}

/// The float32 bits of the same value. Every float16 and bfloat16 has one.
template <Element Type>
HS_HOST_DEVICE std::uint32_t widen(Stored<Type> stored) {
    if constexpr (Type == Element::Float32) {
        return stored;
    } else if constexpr (Type == Element::BFloat16) {
        return std::uint32_t{stored} << 16;
    } else {
        // The shift keeps the sign in place and lines up the fields. The product corrects the exponent's bias and
        // normalizes subnormals, exactly. Only infinities and NaNs come out above 65504.
        const auto shifted = static_cast<std::uint32_t>(static_cast<std::int32_t>(std::uint32_t{stored} << 16) >> 3);
        const float value = floatOf(shifted & 0x8FFFE000) * 0x1p112F;
        return fabsf(value) > 65504.0F ? bitsOf(value) | infinityBits : bitsOf(value);
    }
}

/// Orders like the floats that are not NaN.
HS_HOST_DEVICE std::uint32_t rankOf(std::uint32_t bits) {
    return (bits & signBit) != 0 ? ~bits : bits | signBit;
}

/// The extremes are ranks that merge by maximum, and 0 is no rank at all. So zero bytes mean that nothing was seen.
template <typename Counter>
struct Summary {
    std::uint32_t maxRank;
    std::uint32_t negatedMinRank;
    std::uint32_t smallestRank; ///< `infinityBits` less the bits of the magnitude.
    Counter nan;
    Counter zero;
    Counter vanishing;
};

using LaunchSummary = Summary<std::uint32_t>;

/// The type that CUDA's atomics take, which `std::uint64_t` is not everywhere.
using Total = unsigned long long;

struct Slot {
    Summary<Total> summary;
    Total byExponent[exponentCount]; ///< Of all elements: the first holds the zeros too, the last what is not finite.
};

/// `Merging` supplies `raise` and `add`: plain ones among threads, atomic ones into a slot.
template <typename Merging, typename Counter>
HS_HOST_DEVICE void merge(Summary<Counter>& into, const LaunchSummary& other) {
    Merging::raise(into.maxRank, other.maxRank);
    Merging::raise(into.negatedMinRank, other.negatedMinRank);
    Merging::raise(into.smallestRank, other.smallestRank);
    Merging::add(into.nan, other.nan);
    Merging::add(into.zero, other.zero);
    Merging::add(into.vanishing, other.vanishing);
}

struct Plainly {
    static HS_HOST_DEVICE void raise(std::uint32_t& rank, std::uint32_t other) { rank = larger(rank, other); }

    template <typename Counter>
    static HS_HOST_DEVICE void add(Counter& counter, std::uint32_t other) {
        counter += other;
    }
};

/// One thread's findings. `Histogram` supplies `count(exponent)`.
template <typename Histogram>
class Tally {
public:
    HS_HOST_DEVICE explicit Tally(Histogram histogram) : m_histogram(histogram) {}

    /// The per-element logic. Its instruction count decides whether the kernel keeps up with memory.
    template <Element Type>
    HS_HOST_DEVICE void take(Stored<Type> stored) {
        const std::uint32_t bits = widen<Type>(stored);
        const std::uint32_t magnitude = bits & ~signBit;
        m_histogram.count(magnitude >> 23);
        if (magnitude < infinityBits) {
            m_min = fminf(m_min, floatOf(bits));
            m_max = fmaxf(m_max, floatOf(bits));
        }
        if (magnitude > infinityBits)
            ++m_nan;
        if (magnitude == 0)
            ++m_zero;
        // Zero wraps around to the top, so it is neither the smallest nor vanishing.
        const std::uint32_t below = magnitude - 1;
        m_belowSmallest = below < m_belowSmallest ? below : m_belowSmallest;
        if (Type != Element::Float16 && below < vanishingBits)
            ++m_vanishing;
    }

    [[nodiscard]] HS_HOST_DEVICE LaunchSummary summary() const {
        const bool sawFinite = m_min <= m_max;
        return {sawFinite ? rankOf(bitsOf(m_max)) : 0,
                sawFinite ? rankOf(bitsOf(m_min) ^ signBit) : 0,
                infinityBits - (m_belowSmallest + 1),
                m_nan,
                m_zero,
                m_vanishing};
    }

private:
    Histogram m_histogram;
    float m_min = floatOf(infinityBits);
    float m_max = floatOf(infinityBits | signBit);
    std::uint32_t m_belowSmallest = infinityBits - 1;
    std::uint32_t m_nan = 0;
    std::uint32_t m_zero = 0;
    std::uint32_t m_vanishing = 0;
};

/// The inverse of `rankOf`, with minus infinity for no rank.
inline float valueOfRank(std::uint32_t rank) {
    if (rank == 0)
        return floatOf(infinityBits | signBit);
    return floatOf((rank & signBit) != 0 ? rank & ~signBit : ~rank);
}

inline Measured measuredOf(const Slot& slot) {
    const Summary<Total>& summary = slot.summary;
    Measured measured{};
    measured.min = -valueOfRank(summary.negatedMinRank);
    measured.max = valueOfRank(summary.maxRank);
    measured.smallest = floatOf(infinityBits - summary.smallestRank);
    measured.nan = summary.nan;
    measured.inf = slot.byExponent[exponentCount - 1] - summary.nan;
    measured.zero = summary.zero;
    measured.vanishing = summary.vanishing;
    for (std::uint32_t exponent = 0; exponent < exponentCount - 1; ++exponent)
        measured.byExponent[exponent] = slot.byExponent[exponent];
    measured.byExponent[0] -= summary.zero;
    return measured;
}

} // namespace halfscope::cuda
