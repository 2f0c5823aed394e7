#pragma once

// The ways to say how far an output has moved, and which of them suits which output.

#include "core/model/array.h"

#include <optional>

namespace halfscope {

enum class Measure : std::uint8_t { MaxError, Kl, Cosine, Psnr, Spectral, Boxes };

/// As `--measure` spells it.
std::string_view keyOf(Measure measure);

/// A measure, and the figure that an output must reach in it.
struct Criterion {
    Measure measure = Measure::MaxError;
    double limit = 0;

    static Criterion usual(Measure measure);

    /// How many times the allowed difference a figure stands for, so that all measures can be compared. Up to 1 meets
    /// the limit. It is infinite for NaN, which stands for an output that cannot be measured.
    [[nodiscard]] double excessOf(double figure) const;
    /// "cosine 0.999991".
    [[nodiscard]] std::string describe(double figure) const;
    /// "at least 0.999".
    [[nodiscard]] std::string describeLimit() const;
};

/// A user's choice for the outputs whose names hold a match of `pattern`.
struct MeasureRule {
    std::string pattern;
    std::optional<Criterion> criterion; ///< Nothing for the one that fits.

    /// From "[PATTERN=]MEASURE[:LIMIT]".
    static Result<MeasureRule> parse(std::string_view text);
    [[nodiscard]] bool appliesTo(std::string_view output) const;
};

using MeasureRules = std::vector<MeasureRule>;

/// Fails if a rule applies to none of `outputs`.
Result<> checkMeasureRules(const MeasureRules& rules, std::span<const std::string_view> outputs);

/// That of the last rule which applies. With none, it is judged from the output's name, shape and values, and from
/// how many boxes the model scores, if it is a detector.
Criterion criterionFor(const MeasureRules& rules, std::string_view name, const Array& example, std::size_t scoredBoxes);

} // namespace halfscope
