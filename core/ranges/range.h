#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace halfscope {

/// What is known of the elements of a tensor. Merging is exact and does not depend on order.
struct Range {
    static constexpr float infinity = std::numeric_limits<float>::infinity();

    float min = infinity; ///< Over the finite elements, like `max`.
    float max = -infinity;
    float smallest = infinity; ///< The least magnitude that is not zero.
    std::uint64_t count = 0;
    std::uint64_t nan = 0;
    std::uint64_t inf = 0;
    std::uint64_t zero = 0;
    std::uint64_t vanishing = 0; ///< Not zero, but zero once rounded to float16.

    [[nodiscard]] bool hasFinite() const { return min <= max; }
    /// The largest finite magnitude.
    [[nodiscard]] float peak() const { return hasFinite() ? std::max(std::abs(min), std::abs(max)) : 0; }

    void merge(const Range& other) {
        min = std::min(min, other.min);
        max = std::max(max, other.max);
        smallest = std::min(smallest, other.smallest);
        count += other.count;
        nan += other.nan;
        inf += other.inf;
        zero += other.zero;
        vanishing += other.vanishing;
    }

    bool operator==(const Range&) const = default;
};

} // namespace halfscope
