#pragma once

#include "core/base/draws.h"
#include "core/base/result.h"

namespace halfscope {

/// How the elements of a random input are drawn.
struct Distribution {
    enum class Kind : std::uint8_t { Normal, Uniform, Integers, Constant, Count };

    Kind kind = Kind::Normal;
    double first = 0;  ///< The mean, the lower end, the constant, or where counting starts.
    double second = 1; ///< The deviation, or the upper end, which is never drawn.

    /// `position` is the element's on the last axis.
    double draw(Draws& draws, std::int64_t position) const;
    /// "normal(0, 1)", "uniform(0, 1)", "integers(0, 1000)", "constant(1)" or "count(0)".
    [[nodiscard]] std::string text() const;
    static Result<Distribution> parse(std::string_view text);
    bool operator==(const Distribution&) const = default;
};

} // namespace halfscope
