#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <vector>

namespace halfscope {

/// Finite elements that are not zero, by the exponent field that they have as float32.
using ExponentCounts = std::array<std::uint64_t, 256>;

/// The same without the empty ends, for keeping. `counts[i]` magnitudes lie from 2^(first + i) up to twice that.
/// Float32's subnormal numbers all count as 2^-127.
struct Histogram {
    static constexpr int bias = 127;

    int first = 0;
    std::vector<std::uint64_t> counts;

    static Histogram of(const ExponentCounts& all) {
        const auto isUsed = [](std::uint64_t count) { return count > 0; };
        const auto* begin = std::ranges::find_if(all, isUsed);
        if (begin == all.end())
            return {};
        return {static_cast<int>(begin - all.begin()) - bias,
                {begin, std::ranges::find_if(all.rbegin(), all.rend(), isUsed).base()}};
    }

    [[nodiscard]] std::uint64_t total() const {
        return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
    }

    [[nodiscard]] std::map<int, std::uint64_t> byExponent() const {
        std::map<int, std::uint64_t> used;
        for (int index = 0; index < std::ssize(counts); ++index)
            if (counts[index] > 0)
                used[first + index] = counts[index];
        return used;
    }

    void addTo(ExponentCounts& all) const {
        for (int index = 0; index < std::ssize(counts); ++index)
            all[first + bias + index] += counts[index];
    }

    void merge(const Histogram& other) {
        ExponentCounts all{};
        addTo(all);
        other.addTo(all);
        *this = of(all);
    }

    bool operator==(const Histogram&) const = default;
};

} // namespace halfscope
