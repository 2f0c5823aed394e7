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

void measureFloats(const float* elements, std::size_t count, Range* range) {
    const std::size_t whole = count - (count % hn::Lanes(hn::ScalableTag<float>()));
    for (std::size_t at = 0; at < whole; at += blockLength)
        range->merge(measureBlock<false>(elements + at, std::min(blockLength, whole - at)));
    range->merge(measureOneByOne(elements + whole, count - whole));
}

void narrowFloats(const float* elements, std::size_t count, std::uint16_t* halves) {
    const hn::ScalableTag<float> floats;
    const hn::Rebind<hwy::float16_t, decltype(floats)> narrowed;
    const hn::RebindToUnsigned<decltype(narrowed)> bits;
    std::size_t at = 0;
    for (; at + hn::Lanes(floats) <= count; at += hn::Lanes(floats))
        hn::StoreU(hn::BitCast(bits, hn::DemoteTo(narrowed, hn::LoadU(floats, elements + at))), bits, halves + at);
    const auto rest = hn::DemoteTo(narrowed, hn::LoadN(floats, elements + at, count - at));
    hn::StoreN(hn::BitCast(bits, rest), bits, halves + at, count - at);
}

} // namespace
} // namespace halfscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halfscope {
namespace {

HWY_EXPORT(measureFloats);
HWY_EXPORT(narrowFloats);

template <typename Narrow>
Range measureWidened(std::span<const std::byte> bytes) {
    std::span elements(reinterpret_cast<const Narrow*>(bytes.data()), bytes.size() / sizeof(Narrow));
    std::array<float, 2048> wide{};
    Range range;
    while (!elements.empty()) {
        const std::size_t count = std::min(wide.size(), elements.size());
        std::ranges::transform(elements.first(count), wide.begin(),
                               [](Narrow element) { return hwy::ConvertScalarTo<float>(element); });
        range.merge(measure(std::span(wide).first(count)));
        elements = elements.subspan(count);
    }
    return range;
}

} // namespace

Range measure(std::span<const float> elements) {
    Range range;
    HWY_DYNAMIC_DISPATCH(measureFloats)(elements.data(), elements.size(), &range);
    return range;
}

Range measure(ElementType type, std::span<const std::byte> bytes) {
    if (type == ElementType::Float32)
        return measure(asFloats(bytes));
    return type == ElementType::Float16 ? measureWidened<hwy::float16_t>(bytes)
                                        : measureWidened<hwy::bfloat16_t>(bytes);
}

bool isMeasurable(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16 || type == ElementType::BFloat16;
}

void narrow(std::span<const float> elements, std::span<std::uint16_t> halves) {
    HWY_DYNAMIC_DISPATCH(narrowFloats)(elements.data(), elements.size(), halves.data());
}

} // namespace halfscope
#endif
