#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace halfscope {

/// Seeded random numbers. The standard's distributions differ between libraries; its engine does not.
class Draws {
public:
    explicit Draws(std::uint64_t seed, std::uint64_t stream = 0) : m_engine(makeEngine(seed, stream)) {}

    double uniform() { return static_cast<double>(m_engine() >> 11) * 0x1p-53; }
    /// A whole number from zero up to, but without, `limit`.
    double below(double limit) { return std::floor(uniform() * limit); }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    static std::mt19937_64 makeEngine(std::uint64_t seed, std::uint64_t stream) {
        std::seed_seq sequence{seed, seed >> 32, stream};
        return std::mt19937_64(sequence);
    }

    std::mt19937_64 m_engine;
};

} // namespace halfscope
