#include "core/accuracy/output_comparison.h"

#include "core/base/text.h"
#include "core/model/typed_fields.h"

#include <cmath>

namespace halfscope {
namespace {

/// Converters put a large number in place of an infinity, and none less than this.
constexpr double smallestStandIn = 1e4;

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

void OutputComparison::add(const Array& wanted, const Array& found) {
    Tally tally;
    compare(wanted, found, tally);
    if (const double cosine = tally.cosine(); std::isnan(cosine) || cosine < m_cosine)
        m_cosine = cosine;
    if (tally.wrongShare() > m_worstLabels.wrongShare())
        m_worstLabels = tally;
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
        refuse("not compared", "values of its type cannot be read from the runtime");
    } else if (wanted.form != found.form || holdsTexts(wanted) != holdsTexts(found)) {
        refuse("type differs", formatted("it changed from {} to {}", describeForm(wanted), describeForm(found)));
    } else if (wanted.form == Tensor) {
        compareTensors(wanted, found, tally);
    } else if (wanted.form == Map && !hasSameElements(wanted.items.front(), found.items.front())) {
        refuse("keys differ", "its map has other keys");
    } else if (wanted.form == Map) {
        compare(wanted.items.back(), found.items.back(), tally);
    } else if (wanted.items.size() != found.items.size()) {
        refuse("length differs",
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
            refuse("length differs", formatted("{}: another length on axis {}", shapes, *axis));
        else
            refuse("shape differs", shapes);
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
            refuse("elements differ", formatted("it is {}, whose error cannot be measured", describeForm(found)));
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
            m_hasSkipped = true;
            continue;
        }
        m_hasCompared = true;
        if (std::isinf(want)) {
            if (std::isnan(got) || (want > 0 ? got : -got) < smallestStandIn)
                refuse("infinity lost", formatted("it has {} where the original has {}", got, want));
            continue;
        }
        m_peak = std::max(m_peak, std::abs(want));
        m_largestDifference =
            std::max(m_largestDifference, std::isfinite(got) ? std::abs(got - want) : Verdict::infinity);
        tally.product += want * got;
        tally.wantedSquares += want * want;
        tally.foundSquares += got * got;
        tally.isExact = tally.isExact && got == want;
    }
}

Verdict::Output OutputComparison::result() const {
    Verdict::Output output{.name = m_name, .maxError = Verdict::infinity, .cosine = std::nan("")};
    if (!m_mismatch.empty()) {
        output.mismatch = m_mismatch;
        output.note = m_note;
    } else if (m_hasSkipped && !m_hasCompared) {
        output.mismatch = "not compared";
        output.note = "the original is NaN everywhere; give it inputs that suit it";
    } else if (m_worstLabels.wrongLabels > 0) {
        output.maxError = m_worstLabels.wrongShare();
        output.cosine = m_cosine;
        output.note = formatted("in the worst sample it differs in {} of {}", formatCount(m_worstLabels.wrongLabels),
                                countOf(m_worstLabels.labels, "element"));
    } else {
        output.maxError = m_peak > 0 ? m_largestDifference / m_peak : m_largestDifference;
        output.cosine = m_cosine;
        output.note = m_hasSkipped ? "the original has NaN; only its other elements count" : "";
    }
    return output;
}

} // namespace halfscope
