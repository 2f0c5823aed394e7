#include "core/accuracy/measure.h"

#include "core/accuracy/spectral_distance.h"
#include "core/accuracy/verdict.h"
#include "core/base/text.h"
#include "core/model/typed_fields.h"

#include <charconv>
#include <re2/re2.h>

namespace halfscope {
namespace {

struct MeasureInfo {
    std::string_view key;
    std::string_view title;
    std::string_view unit;
    double usualLimit;
    bool isBetterHigher;
};

/// In the order of Measure. docs/verifying.md gives the reasons for the limits.
constexpr std::array<MeasureInfo, 6> measureInfos{{
    {.key = "max-error", .title = "max error", .usualLimit = Verdict::usualLimit},
    {.key = "kl", .title = "KL divergence", .usualLimit = 0.01},
    {.key = "cosine", .title = "cosine", .usualLimit = 0.999, .isBetterHigher = true},
    {.key = "psnr", .title = "PSNR", .unit = " dB", .usualLimit = 40, .isBetterHigher = true},
    {.key = "spectral", .title = "spectral distance", .unit = " dB", .usualLimit = 1},
    {.key = "boxes", .title = "error of detected boxes", .usualLimit = 0.02},
}};

const MeasureInfo& infoOn(Measure measure) {
    return measureInfos[static_cast<std::size_t>(measure)];
}

/// A figure on a scale that starts at zero and grows in step with a small difference.
double distanceOf(Measure measure, double figure) {
    switch (measure) {
    case Measure::Kl: return std::sqrt(std::max(figure, 0.0));
    case Measure::Cosine: return std::sqrt(std::max(1 - figure, 0.0));
    case Measure::Psnr: return std::pow(10, -figure / 20);
    case Measure::MaxError:
    case Measure::Spectral:
    case Measure::Boxes: break;
    }
    return figure;
}

bool looksLikePictures(const std::vector<std::int64_t>& shape) {
    constexpr std::int64_t smallestSide = 16;
    if (shape.size() != 4)
        return false;
    if (shape[1] == 3)
        return std::min(shape[2], shape[3]) >= smallestSide;
    return shape[3] == 3 && std::min(shape[1], shape[2]) >= smallestSide;
}

Measure fittingMeasure(std::string_view name, const Array& example, std::size_t scoredBoxes) {
    constexpr std::int64_t narrowestVector = 16;
    constexpr std::int64_t shortestSound = 4000;
    if (example.form != Array::Form::Tensor || !isFloat(example.type) || example.shape.empty())
        return Measure::MaxError;
    const std::string words = lowerCase(name);
    const std::int64_t width = example.shape.back();
    if (words.find("box") != std::string::npos && width == 4 && scoredBoxes > 0)
        return Measure::Boxes;
    // With more axes, the classes are not on the last one.
    if (words.find("logit") != std::string::npos)
        return width > 1 && example.shape.size() <= 3 ? Measure::Kl : Measure::MaxError;
    if (width >= narrowestVector && RE2::PartialMatch(words, "hidden|embed|pooler|present|past|cache"))
        return Measure::Cosine;
    if (looksLikePictures(example.shape))
        return Measure::Psnr;
    if (width < shortestSound)
        return Measure::MaxError;
    const bool isSound = RE2::PartialMatch(words, "wav|audio|speech") ||
                         decodeNumbers(example.type, example.bytes).map(looksLikeSound).value_or(false);
    return isSound ? Measure::Spectral : Measure::MaxError;
}

Result<double> parseLimit(Measure measure, std::string_view text) {
    double limit = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(limit) || limit < 0)
        return fail("expected a limit from 0 up, found '{}'", printable(text));
    if (measure == Measure::Cosine && limit > 1)
        return fail("a cosine is at most 1, so no output could reach {}", limit);
    return limit;
}

} // namespace

std::string_view keyOf(Measure measure) {
    return infoOn(measure).key;
}

Criterion Criterion::usual(Measure measure) {
    return {measure, infoOn(measure).usualLimit};
}

double Criterion::excessOf(double figure) const {
    if (std::isnan(figure))
        return Verdict::infinity;
    const double distance = distanceOf(measure, figure);
    return distance == 0 ? 0 : distance / distanceOf(measure, limit);
}

std::string Criterion::describe(double figure) const {
    const MeasureInfo& info = infoOn(measure);
    if (std::isnan(figure))
        return formatted("{} not finite", info.title);
    if (measure == Measure::Cosine)
        return formatted("{} {:.6f}", info.title, figure);
    return formatted("{} {:.3g}{}", info.title, figure, info.unit);
}

std::string Criterion::describeLimit() const {
    const MeasureInfo& info = infoOn(measure);
    return formatted("at {} {}{}", info.isBetterHigher ? "least" : "most", limit, info.unit);
}

Result<MeasureRule> MeasureRule::parse(std::string_view text) {
    MeasureRule rule;
    if (const std::size_t equals = text.rfind('='); equals != std::string_view::npos) {
        rule.pattern = text.substr(0, equals);
        text.remove_prefix(equals + 1);
    }
    if (const RE2 pattern(rule.pattern, RE2::Quiet); !pattern.ok())
        return fail("'{}' is no regular expression: {}", printable(rule.pattern), pattern.error());
    if (text == "auto")
        return rule;
    const std::size_t colon = text.find(':');
    const auto* info = std::ranges::find(measureInfos, text.substr(0, colon), &MeasureInfo::key);
    if (info == measureInfos.end())
        return fail("expected auto, max-error, kl, cosine, psnr, spectral or boxes, found '{}'", printable(text));
    Criterion criterion = Criterion::usual(static_cast<Measure>(info - measureInfos.begin()));
    if (colon != std::string_view::npos) {
        HS_ASSIGN(criterion.limit, parseLimit(criterion.measure, text.substr(colon + 1)));
    }
    rule.criterion = criterion;
    return rule;
}

bool MeasureRule::appliesTo(std::string_view output) const {
    return output == pattern || RE2::PartialMatch(output, pattern);
}

Result<> checkMeasureRules(const MeasureRules& rules, std::span<const std::string_view> outputs) {
    for (const MeasureRule& rule : rules)
        if (std::ranges::none_of(outputs, [&](std::string_view output) { return rule.appliesTo(output); }))
            return fail("the measure for '{}' names no output.{}", printable(rule.pattern),
                        suggestNear(rule.pattern, outputs));
    return {};
}

Criterion criterionFor(const MeasureRules& rules, std::string_view name, const Array& example,
                       std::size_t scoredBoxes) {
    std::optional<Criterion> chosen;
    for (const MeasureRule& rule : rules)
        if (rule.appliesTo(name))
            chosen = rule.criterion;
    return chosen ? *chosen : Criterion::usual(fittingMeasure(name, example, scoredBoxes));
}

} // namespace halfscope
