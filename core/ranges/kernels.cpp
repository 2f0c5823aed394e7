#include "core/ranges/kernels.h"

#include <array>
#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ranges/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace halfscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int32_t magnitudeMask = 0x7FFFFFFF;
constexpr std::int32_t infinityBits = 0x7F800000;
constexpr int exponentShift = 23;
constexpr auto vanishingBits = std::bit_cast<std::int32_t>(halfVanishes);
/// Short enough for 32-bit counters, and to be still in the cache if it must be read again.
constexpr std::size_t blockLength = 8192;

Range measureOneByOne(const float* elements, std::size_t count) {
    Range range{.count = count};
    for (const float element : std::span(elements, count)) {
        const float magnitude = std::abs(element);
        if (!std::isfinite(element)) {
            ++(std::isnan(element) ? range.nan : range.inf);
            continue;
        }
        range.min = std::min(range.min, element);
        range.max = std::max(range.max, element);
        if (magnitude == 0)
            ++range.zero;
        else
            range.smallest = std::min(range.smallest, magnitude);
        range.vanishing += magnitude != 0 && magnitude <= halfVanishes ? 1 : 0;
    }
    return range;
}

/// `count` is a positive multiple of the vector length. Magnitudes are compared as integers, which is quick on
/// subnormals too. The variant without `MayHoldNonFinite` leaves out the masking, and starts again if it was needed.
template <bool MayHoldNonFinite>
Range measureBlock(const float* elements, std::size_t count) {
    const hn::ScalableTag<float> floats;
    const hn::RebindToSigned<decltype(floats)> ints;
    const auto infinity = hn::Set(ints, infinityBits);
    auto min = hn::Inf(floats);
    auto max = hn::Neg(min);
    auto largest = hn::Zero(ints);
    auto smallest = infinity;
    auto zeros = hn::Zero(ints);
    auto tiny = zeros;
    auto nans = zeros;
    auto nonFinite = zeros;
    const auto tally = [&](auto& counter, auto mask)
                           HWY_ATTR { counter = hn::Sub(counter, hn::VecFromMask(ints, mask)); };
    for (std::size_t at = 0; at < count; at += hn::Lanes(floats)) {
        const auto value = hn::LoadU(floats, elements + at);
        const auto magnitude = hn::And(hn::BitCast(ints, value), hn::Set(ints, magnitudeMask));
        const auto isZero = hn::Eq(magnitude, hn::Zero(ints));
        smallest = hn::Min(smallest, hn::Or(magnitude, hn::IfThenElseZero(isZero, infinity)));
        tally(zeros, isZero);
        tally(tiny, hn::Lt(magnitude, hn::Set(ints, vanishingBits + 1)));
        if constexpr (MayHoldNonFinite) {
            const auto isFinite = hn::Lt(magnitude, infinity);
            min = hn::Min(min, hn::IfThenElse(hn::RebindMask(floats, isFinite), value, min));
            max = hn::Max(max, hn::IfThenElse(hn::RebindMask(floats, isFinite), value, max));
            tally(nonFinite, hn::Not(isFinite));
            tally(nans, hn::Gt(magnitude, infinity));
        } else {
            min = hn::Min(min, value);
            max = hn::Max(max, value);
            largest = hn::Max(largest, magnitude);
        }
    }
    if (hn::ReduceMax(ints, largest) >= infinityBits)
        return measureBlock<true>(elements, count);
    const auto sum = [&](auto counter) HWY_ATTR { return static_cast<std::uint64_t>(hn::ReduceSum(ints, counter)); };
    return {.min = hn::ReduceMin(floats, min),
            .max = hn::ReduceMax(floats, max),
            .smallest = std::bit_cast<float>(hn::ReduceMin(ints, smallest)),
            .count = count,
            .nan = sum(nans),
            .inf = sum(nonFinite) - sum(nans),
            .zero = sum(zeros),
            .vanishing = sum(tiny) - sum(zeros)};
}

void countOneByOne(const float* elements, std::size_t count, ExponentCounts& exponents) {
    for (const float element : std::span(elements, count))
        if (std::isfinite(element) && element != 0)
            ++exponents[(std::bit_cast<std::int32_t>(element) & magnitudeMask) >> exponentShift];
}

#if HWY_TARGET == HWY_SCALAR
void countBlock(const float* elements, std::size_t count, const Range& /*range*/, ExponentCounts& exponents) {
    countOneByOne(elements, count, exponents);
}
#else
using Bytes = hn::CappedTag<std::uint8_t, 64>;

/// Four exponent fields to a lane, in no particular order. `count` is a multiple of the length of Bytes.
void packExponents(const float* elements, std::size_t count, std::uint8_t* fields) {
    const Bytes bytes;
    const hn::Repartition<float, Bytes> floats;
    const hn::Repartition<std::uint32_t, Bytes> words;
    for (std::size_t at = 0; at < count; at += hn::Lanes(bytes)) {
        const auto topByte = [&](std::size_t part) HWY_ATTR {
            const auto bits = hn::BitCast(words, hn::LoadU(floats, elements + at + (part * hn::Lanes(floats))));
            return hn::And(hn::Add(bits, bits), hn::Set(words, 0xFF000000));
        };
        const auto packed = hn::Or(hn::Or(topByte(0), hn::ShiftRight<8>(topByte(1))),
                                   hn::Or(hn::ShiftRight<16>(topByte(2)), hn::ShiftRight<24>(topByte(3))));
        hn::StoreU(hn::BitCast(bytes, packed), bytes, fields + at);
    }
}

/// Counts the four fields from `top` down, and returns how many it found.
std::uint64_t countFour(const std::uint8_t* fields, std::size_t count, int top, ExponentCounts& exponents) {
    const Bytes bytes;
    const hn::Repartition<std::uint64_t, Bytes> sums;
    const std::size_t longestRun = 255 * hn::Lanes(bytes); // The counters are bytes.
    std::uint64_t found = 0;
    for (std::size_t start = 0; start < count; start += longestRun) {
        auto first = hn::Zero(bytes);
        auto second = first;
        auto third = first;
        auto fourth = first;
        for (std::size_t at = start; at < std::min(count, start + longestRun); at += hn::Lanes(bytes)) {
            const auto loaded = hn::LoadU(bytes, fields + at);
            const auto matches = [&](int field) HWY_ATTR {
                return hn::VecFromMask(bytes, hn::Eq(loaded, hn::Set(bytes, static_cast<std::uint8_t>(field))));
            };
            first = hn::Sub(first, matches(top));
            second = hn::Sub(second, matches(top - 1));
            third = hn::Sub(third, matches(top - 2));
            fourth = hn::Sub(fourth, matches(top - 3));
        }
        const auto flush = [&](auto counter, int field) HWY_ATTR {
            const std::uint64_t total = hn::ReduceSum(sums, hn::SumsOf8(counter));
            exponents[field] += total;
            found += total;
        };
        flush(first, top);
        flush(second, top - 1);
        flush(third, top - 2);
        flush(fourth, top - 3);
    }
    return found;
}

/// Real tensors crowd into a dozen exponents below their peak. Comparing whole vectors with each of those is several
/// times quicker than a scattered increment for every element, which is left for the few that remain.
void countBlock(const float* elements, std::size_t count, const Range& range, ExponentCounts& exponents) {
    constexpr int mostPasses = 10;
    const Bytes bytes;
    const std::size_t whole = count - (count % hn::Lanes(bytes));
    std::array<std::uint8_t, blockLength> fields; // NOLINT(cppcoreguidelines-init-variables)
    packExponents(elements, whole, fields.data());

    const std::uint64_t counted = range.count - range.nan - range.inf - range.zero;
    std::uint64_t left = counted;
    int top = std::bit_cast<std::int32_t>(range.peak()) >> exponentShift;
    for (int pass = 0; pass < mostPasses && top > 3 && left > count / 256; ++pass, top -= 4)
        left -= countFour(fields.data(), whole, top, exponents);

    // Field 0 is both zero and subnormal, so it is looked into only if the block has a subnormal number.
    const int lowest = std::isnormal(range.smallest) ? 1 : 0;
    for (std::size_t at = 0; at < whole && left > 0 && top >= lowest; at += hn::Lanes(bytes)) {
        const auto shifted =
            hn::Sub(hn::LoadU(bytes, fields.data() + at), hn::Set(bytes, static_cast<std::uint8_t>(lowest)));
        const auto isLeft = hn::Le(shifted, hn::Set(bytes, static_cast<std::uint8_t>(top - lowest)));
        if (hn::AllFalse(bytes, isLeft))
            continue;
        if (lowest == 0) {
            for (const float element : std::span(elements + at, hn::Lanes(bytes)))
                if ((std::bit_cast<std::int32_t>(element) & magnitudeMask) >> exponentShift <= top)
                    countOneByOne(&element, 1, exponents);
            continue;
        }
        std::uint64_t lanes = 0;
        hn::StoreMaskBits(bytes, isLeft, reinterpret_cast<std::uint8_t*>(&lanes));
        for (; lanes != 0; lanes &= lanes - 1, --left)
            ++exponents[fields[at + std::countr_zero(lanes)]];
    }
    countOneByOne(elements + whole, count - whole, exponents);
}
#endif

void measureFloats(const float* elements, std::size_t count, Range* range, ExponentCounts* exponents) {
    const std::size_t whole = count - (count % hn::Lanes(hn::ScalableTag<float>()));
    for (std::size_t at = 0; at < whole; at += blockLength) {
        const Range block = measureBlock<false>(elements + at, std::min(blockLength, whole - at));
        range->merge(block);
        if (exponents && block.peak() > 0)
            countBlock(elements + at, block.count, block, *exponents);
    }
    range->merge(measureOneByOne(elements + whole, count - whole));
    if (exponents)
        countOneByOne(elements + whole, count - whole, *exponents);
}

/// Calls `convert` on each vector. The last one may be short.
template <typename From, typename To, typename Convert>
void convertAll(const From* from, std::size_t count, To* to, Convert convert) {
    const hn::Rebind<From, hn::ScalableTag<float>> source;
    const hn::Rebind<To, hn::ScalableTag<float>> target;
    std::size_t at = 0;
    for (; at + hn::Lanes(source) <= count; at += hn::Lanes(source))
        hn::StoreU(convert(hn::LoadU(source, from + at)), target, to + at);
    hn::StoreN(convert(hn::LoadN(source, from + at, count - at)), target, to + at, count - at);
}

void narrowFloats(ElementType half, const float* elements, std::size_t count, std::uint16_t* halves) {
    const hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> narrowed;
    const hn::RebindToUnsigned<decltype(narrowed)> shorts;
    const hn::ScalableTag<std::uint32_t> words;
    if (half == ElementType::Float16) {
        convertAll(elements, count, halves,
                   [&](auto value) HWY_ATTR { return hn::BitCast(shorts, hn::DemoteTo(narrowed, value)); });
        return;
    }
    // In integers, since the processors' own instruction for bfloat16 flushes subnormal numbers.
    convertAll(elements, count, halves, [&](auto value) HWY_ATTR {
        const auto bits = hn::BitCast(words, value);
        const auto isOdd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
        const auto rounded = hn::Add(bits, hn::Add(isOdd, hn::Set(words, 0x7FFF)));
        const auto quiet = hn::Or(bits, hn::Set(words, 0x400000));
        return hn::TruncateTo(
            shorts, hn::ShiftRight<16>(hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(value)), quiet, rounded)));
    });
}

void widenHalves(ElementType half, const std::uint16_t* halves, std::size_t count, float* elements) {
    const hn::ScalableTag<float> floats;
    const hn::RebindToUnsigned<decltype(floats)> words;
    const hn::Rebind<hwy::float16_t, decltype(floats)> narrowed;
    const auto fromBrain = [&](auto bits)
                               HWY_ATTR { return hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(words, bits))); };
    // Where Highway emulates the conversion, it takes infinity and NaN for large numbers.
    const auto fromHalf = [&](auto bits) HWY_ATTR {
        const auto wide = hn::PromoteTo(words, bits);
        const auto isSpecial = hn::Eq(hn::And(wide, hn::Set(words, 0x7C00)), hn::Set(words, 0x7C00));
        const auto plain = hn::BitCast(words, hn::PromoteTo(floats, hn::BitCast(narrowed, bits)));
        return hn::BitCast(floats, hn::Or(plain, hn::IfThenElseZero(isSpecial, hn::Set(words, infinityBits))));
    };
    if (half == ElementType::Float16)
        convertAll(halves, count, elements, fromHalf);
    else
        convertAll(halves, count, elements, fromBrain);
}

} // namespace
} // namespace halfscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halfscope {
namespace {

HWY_EXPORT(measureFloats);
HWY_EXPORT(narrowFloats);
HWY_EXPORT(widenHalves);

/// Conversions go through a buffer that stays in the cache.
constexpr std::size_t stepLength = 4096;

} // namespace

Range measure(std::span<const float> elements, ExponentCounts* exponents) {
    Range range;
    HWY_DYNAMIC_DISPATCH(measureFloats)(elements.data(), elements.size(), &range, exponents);
    return range;
}

Range measure(ElementType type, std::span<const std::byte> bytes, ExponentCounts* exponents) {
    if (type == ElementType::Float32)
        return measure(asFloats(bytes), exponents);
    const std::span halves(reinterpret_cast<const std::uint16_t*>(bytes.data()), bytes.size() / 2);
    std::array<float, stepLength> wide{};
    Range range;
    for (std::size_t at = 0; at < halves.size(); at += stepLength) {
        const std::size_t count = std::min(stepLength, halves.size() - at);
        widen(type, halves.subspan(at, count), wide);
        range.merge(measure(std::span(wide).first(count), exponents));
    }
    return range;
}

bool isMeasurable(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16 || type == ElementType::BFloat16;
}

void narrow(ElementType half, std::span<const float> elements, std::span<std::uint16_t> halves) {
    HWY_DYNAMIC_DISPATCH(narrowFloats)(half, elements.data(), elements.size(), halves.data());
}

void widen(ElementType half, std::span<const std::uint16_t> halves, std::span<float> elements) {
    HWY_DYNAMIC_DISPATCH(widenHalves)(half, halves.data(), halves.size(), elements.data());
}

void roundThrough(ElementType half, std::span<const float> elements, std::span<float> rounded) {
    std::array<std::uint16_t, stepLength> halves{};
    for (std::size_t at = 0; at < elements.size(); at += stepLength) {
        const std::size_t count = std::min(stepLength, elements.size() - at);
        narrow(half, elements.subspan(at, count), halves);
        widen(half, std::span(halves).first(count), rounded.subspan(at));
    }
}

} // namespace halfscope
#endif
