#include "core/accuracy/output_comparison.h"

#include "core/base/text.h"
#include "core/model/typed_fields.h"

#include <cmath>

namespace halfscope {
namespace {

/// Converters put a large number in place of an infinity, and none less than this.
constexpr double smallestStandIn = 1e4;
/// Logits may also be read one by one, through a sigmoid. So their max error has a loose limit of its own.
constexpr double mostLogitError = 0.2;

std::string describeForm(const Array& array) {
    switch (array.form) {
    case Array::Form::Sequence: return "a sequence";
    case Array::Form::Map: return "a map";
    case Array::Form::Absent: return "an empty optional";
    case Array::Form::Opaque: return "a value that cannot be read";
    case Array::Form::Tensor: break;
    }
    return "a tensor of " + nameOf(array.type);
}

std::string describeExtents(const std::vector<std::int64_t>& extents) {
    Shape shape;
    for (const std::int64_t size : extents)
        shape.push_back({size});
    return describeShape(shape);
}

/// The one axis on which the shapes differ, if that is all.
std::optional<std::size_t> onlyDifferingAxis(const Array& wanted, const Array& found) {
    if (wanted.shape.size() != found.shape.size())
        return {};
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < wanted.shape.size(); ++axis)
        if (wanted.shape[axis] != found.shape[axis])
            axes.push_back(axis);
    return axes.size() == 1 ? std::optional(axes.front()) : std::nullopt;
}

bool holdsTexts(const Array& array) {
    return array.type == ElementType::String;
}

/// Token 1000 is no nearer to token 1001 than to any other. Narrower integers are pixels or sound.
bool holdsLabels(const Array& array) {
    return isInteger(array.type) && bitsOf(array.type) >= 32;
}

/// A complex number counts as its two parts.
Result<std::vector<double>> numbersIn(const Array& array) {
    if (array.type == ElementType::Complex64)
        return decodeNumbers(ElementType::Float32, array.bytes);
    return decodeNumbers(array.type == ElementType::Complex128 ? ElementType::Float64 : array.type, array.bytes);
}

bool hasSameElements(const Array& first, const Array& second) {
    return first.type == second.type && first.bytes == second.bytes && first.texts == second.texts;
}

} // namespace

double OutputComparison::Tally::cosine() const {
    const double norms = std::sqrt(wantedSquares) * std::sqrt(foundSquares);
    if (norms == 0)
        return isExact ? 1 : 0;
    return product / norms;
}

double OutputComparison::Tally::wrongShare() const {
    return wrongLabels == 0 ? 0 : static_cast<double>(wrongLabels) / static_cast<double>(labels);
}

void OutputComparison::add(const Array& wanted, const Array& found, const Detections& detections) {
    Tally tally;
    compare(wanted, found, tally);
    if (const double cosine = tally.cosine(); std::isnan(cosine) || cosine < m_cosine)
        m_cosine = cosine;
    if (tally.wrongShare() > m_worstLabels.wrongShare())
        m_worstLabels = tally;

    const bool isEmpty = wanted.form == Array::Form::Tensor && wanted.bytes.empty() && wanted.texts.empty();
    if (!m_criterion && !isEmpty) {
        m_criterion = criterionFor(m_rules, m_name, wanted, detections.size());
        // Labels and containers have no other measure, whatever a rule for many outputs says.
        if (m_criterion->measure != Measure::MaxError &&
            (wanted.form != Array::Form::Tensor || holdsTexts(wanted) || holdsLabels(wanted)))
            m_criterion = Criterion::usual(Measure::MaxError);
    }
    if (m_criterion && m_criterion->measure != Measure::MaxError && !isEmpty)
        tally.reading = takeReading(m_criterion->measure, wanted, found, detections);
    m_samples.push_back(tally);
}

void OutputComparison::refuse(Tally& tally, std::string mismatch, std::string note) {
    tally.isRefused = true;
    refuse(std::move(mismatch), std::move(note));
}

void OutputComparison::refuse(std::string mismatch, std::string note) {
    if (!m_mismatch.empty())
        return;
    m_mismatch = std::move(mismatch);
    m_note = std::move(note);
}

void OutputComparison::compare(const Array& wanted, const Array& found, Tally& tally) {
    using enum Array::Form;
    if (wanted.form == Opaque || found.form == Opaque) {
        refuse(tally, Verdict::notCompared, "values of its type cannot be read from the runtime");
    } else if (wanted.form != found.form || holdsTexts(wanted) != holdsTexts(found)) {
        refuse(tally, "type differs", formatted("it changed from {} to {}", describeForm(wanted), describeForm(found)));
    } else if (wanted.form == Tensor) {
        compareTensors(wanted, found, tally);
    } else if (wanted.form == Map && !hasSameElements(wanted.items.front(), found.items.front())) {
        refuse(tally, "keys differ", "its map has other keys");
    } else if (wanted.form == Map) {
        compare(wanted.items.back(), found.items.back(), tally);
    } else if (wanted.items.size() != found.items.size()) {
        refuse(tally, "length differs",
               formatted("its length changed from {} to {}", wanted.items.size(), countOf(found.items.size(), "item")));
    } else {
        for (std::size_t index = 0; index < wanted.items.size(); ++index)
            compare(wanted.items[index], found.items[index], tally);
    }
}

void OutputComparison::compareTensors(const Array& wanted, const Array& found, Tally& tally) {
    if (wanted.shape != found.shape) {
        const std::string shapes = formatted("its shape changed from [{}] to [{}]", describeExtents(wanted.shape),
                                             describeExtents(found.shape));
        if (const std::optional<std::size_t> axis = onlyDifferingAxis(wanted, found))
            refuse(tally, "length differs", formatted("{}: another length on axis {}", shapes, *axis));
        else
            refuse(tally, "shape differs", shapes);
        return;
    }
    if (holdsTexts(wanted)) {
        tally.labels += wanted.texts.size();
        for (std::size_t index = 0; index < wanted.texts.size(); ++index)
            tally.wrongLabels += wanted.texts[index] == found.texts[index] ? 0 : 1;
        tally.isExact = tally.wrongLabels == 0;
        return;
    }
    const Result<std::vector<double>> want = numbersIn(wanted);
    const Result<std::vector<double>> got = numbersIn(found);
    if (!want || !got || want->size() != got->size()) {
        if (!hasSameElements(wanted, found))
            refuse(tally, "elements differ",
                   formatted("it is {}, whose error cannot be measured", describeForm(found)));
        return;
    }
    compareNumbers(*want, *got, tally);
    if (!holdsLabels(wanted))
        return;
    // A double does not hold every int64, so the bytes decide where they can.
    const std::size_t width = bitsOf(wanted.type) / 8;
    const auto bytesAt = [&](const Array& array, std::size_t index) {
        return std::span(array.bytes).subspan(index * width, width);
    };
    tally.labels += want->size();
    for (std::size_t index = 0; index < want->size(); ++index) {
        const bool isSame = wanted.type == found.type
                                ? std::ranges::equal(bytesAt(wanted, index), bytesAt(found, index))
                                : (*want)[index] == (*got)[index];
        tally.wrongLabels += isSame ? 0 : 1;
    }
}

void OutputComparison::compareNumbers(std::span<const double> wanted, std::span<const double> found, Tally& tally) {
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        const double want = wanted[index];
        const double got = found[index];
        if (std::isnan(want)) {
            tally.hasSkipped = true;
            continue;
        }
        tally.hasCompared = true;
        if (std::isinf(want)) {
            if (std::isnan(got) || (want > 0 ? got : -got) < smallestStandIn)
                refuse(tally, "infinity lost", formatted("it has {} where the original has {}", got, want));
            continue;
        }
        m_peak = std::max(m_peak, std::abs(want));
        tally.largestDifference =
            std::max(tally.largestDifference, std::isfinite(got) ? std::abs(got - want) : Verdict::infinity);
        tally.product += want * got;
        tally.wantedSquares += want * want;
        tally.foundSquares += got * got;
        tally.isExact = tally.isExact && got == want;
    }
}

double OutputComparison::errorOf(const Tally& tally) const {
    if (tally.isRefused)
        return Verdict::infinity;
    if (tally.wrongLabels > 0)
        return tally.wrongShare();
    return m_peak > 0 ? tally.largestDifference / m_peak : tally.largestDifference;
}

void OutputComparison::addMeasure(Verdict::Output& output) const {
    output.criterion = m_criterion.value_or(Criterion::usual(Measure::MaxError));
    const Measure measure = output.criterion.measure;
    std::uint64_t choices = 0;
    std::uint64_t sameChoices = 0;
    std::optional<double> worst;
    for (const Tally& tally : m_samples) {
        const double error = errorOf(tally);
        std::optional<double> figure;
        if (tally.reading && (measure == Measure::Spectral || !tally.isRefused))
            figure = tally.reading->figure;
        else if (measure == Measure::MaxError || tally.isRefused)
            figure = std::isfinite(error) ? error : std::nan("");
        double excess = figure ? output.criterion.excessOf(*figure) : 0;
        if (figure && (!worst || excess > *worst)) {
            worst = excess;
            output.figure = *figure;
        }
        if (measure == Measure::Kl && error > mostLogitError && excess <= 1) {
            excess = error / mostLogitError;
            output.note = "its unlikely classes have moved far, which the KL divergence does not weigh";
        }
        if (tally.hasSkipped && !tally.hasCompared)
            output.blankSamples.push_back(output.excessBySample.size());
        output.excessBySample.push_back(excess);
        output.excess = std::max(output.excess, excess);
        choices += tally.reading.value_or(Reading()).choices;
        sameChoices += tally.reading.value_or(Reading()).sameChoices;
    }
    if (choices > 0)
        output.topAgreement = static_cast<double>(sameChoices) / static_cast<double>(choices);
    if (!output.isJudged() || (m_samples.empty() && !output.mismatch.empty())) {
        output.figure = std::nan("");
        output.excess = Verdict::infinity;
    }
}

Verdict::Output OutputComparison::result() const {
    Verdict::Output output{.name = m_name, .maxError = Verdict::infinity, .cosine = std::nan("")};
    const bool hasSkipped = std::ranges::any_of(m_samples, &Tally::hasSkipped);
    if (!m_mismatch.empty()) {
        output.mismatch = m_mismatch;
        output.note = m_note;
    } else if (hasSkipped && std::ranges::none_of(m_samples, &Tally::hasCompared)) {
        output.mismatch = Verdict::notCompared;
        output.note = "the original is NaN everywhere; give it inputs that suit it";
    } else if (m_worstLabels.wrongLabels > 0) {
        output.maxError = m_worstLabels.wrongShare();
        output.cosine = m_cosine;
        output.note = formatted("in the worst sample it differs in {} of {}", formatCount(m_worstLabels.wrongLabels),
                                countOf(m_worstLabels.labels, "element"));
    } else {
        output.maxError = 0;
        for (const Tally& tally : m_samples)
            output.maxError = std::max(output.maxError, errorOf(tally));
        output.cosine = m_cosine;
        output.note = hasSkipped ? "the original has NaN; only its other elements count" : "";
    }
    addMeasure(output);
    return output;
}

} // namespace halfscope
