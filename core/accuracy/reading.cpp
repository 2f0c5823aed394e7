#include "core/accuracy/reading.h"

#include "core/accuracy/spectral_distance.h"
#include "core/model/typed_fields.h"

#include <numeric>

namespace halfscope {
namespace {

using Row = std::span<const double>;

/// Vectors along the last axis.
struct Rows {
    std::vector<double> numbers;
    std::size_t width = 1;

    [[nodiscard]] std::size_t count() const { return width == 0 ? 0 : numbers.size() / width; }
    Row operator[](std::size_t row) const { return Row(numbers).subspan(row * width, width); }
};

std::optional<Rows> rowsOf(const Array& array) {
    Result<std::vector<double>> numbers = decodeNumbers(array.type, array.bytes);
    if (array.form != Array::Form::Tensor || !numbers)
        return {};
    return Rows{std::move(*numbers), array.shape.empty() ? 1 : static_cast<std::size_t>(array.shape.back())};
}

/// Both get `filler` where the original has no number to compare with, or both are masked out.
void fillGaps(Rows& wanted, Rows& found, double filler) {
    constexpr double masked = -1e4;
    for (std::size_t index = 0; index < wanted.numbers.size(); ++index) {
        double& want = wanted.numbers[index];
        double& got = found.numbers[index];
        if (!std::isfinite(want) || (want < -halfLimit && got <= masked))
            want = got = filler;
    }
}

bool isAllFinite(const Rows& rows) {
    return std::ranges::all_of(rows.numbers, [](double number) { return std::isfinite(number); });
}

double logSumExp(Row logits) {
    const double top = std::ranges::max(logits);
    double sum = 0;
    for (const double logit : logits)
        sum += std::exp(logit - top);
    return top + std::log(sum);
}

/// The worst row counts, since a generation reads only the last.
Reading compareLogits(const Rows& wanted, const Rows& found) {
    Reading reading{.choices = wanted.count()};
    for (std::size_t row = 0; row < wanted.count(); ++row) {
        const Row want = wanted[row];
        const Row got = found[row];
        const double wantedTotal = logSumExp(want);
        const double foundTotal = logSumExp(got);
        double divergence = 0;
        for (std::size_t index = 0; index < want.size(); ++index) {
            const double logChance = want[index] - wantedTotal;
            divergence += std::exp(logChance) * (logChance - (got[index] - foundTotal));
        }
        reading.figure = std::max(reading.figure, divergence);
        const auto top = static_cast<std::size_t>(std::ranges::max_element(got) - got.begin());
        reading.sameChoices += want[top] == std::ranges::max(want) ? 1 : 0;
    }
    return reading;
}

double dot(Row first, Row second) {
    return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

/// The mean over the vectors, so that a few long ones do not hide the rest. It divides by the mean of the squared
/// lengths: that is the cosine where they are equal, and less where a vector has grown or shrunk.
/// The worst vector weighs at least a hundredth, since it may be the only one that is read.
double meanCosine(const Rows& wanted, const Rows& found) {
    if (wanted.count() == 0)
        return 1;
    // A vector that is next to nothing beside the others has no direction to speak of.
    const double negligible = 1e-6 * dot(wanted.numbers, wanted.numbers) / static_cast<double>(wanted.count());
    double sum = 0;
    double worst = 1;
    for (std::size_t row = 0; row < wanted.count(); ++row) {
        const double squares = dot(wanted[row], wanted[row]) + dot(found[row], found[row]);
        const double cosine = squares <= negligible ? 1 : 2 * dot(wanted[row], found[row]) / squares;
        sum += cosine;
        worst = std::min(worst, cosine);
    }
    return std::min(sum / static_cast<double>(wanted.count()), 1 - ((1 - worst) / 100));
}

/// The peak is the original's range, since pictures come scaled in several ways.
double peakSignalToNoise(const Rows& wanted, const Rows& found) {
    constexpr double identical = 200; // JSON has no infinity.
    double squares = 0;
    for (std::size_t index = 0; index < wanted.numbers.size(); ++index)
        squares += std::pow(found.numbers[index] - wanted.numbers[index], 2);
    if (squares == 0)
        return identical;
    const auto [least, most] = std::ranges::minmax(wanted.numbers);
    const double peak = most > least ? most - least : 1;
    return std::min(identical, 10 * std::log10(peak * peak * static_cast<double>(wanted.numbers.size()) / squares));
}

double worstSpectralDistance(const Rows& wanted, const Rows& found) {
    double worst = 0;
    for (std::size_t row = 0; row < wanted.count() && !std::isnan(worst); ++row)
        worst = std::max(spectralDistance(wanted[row], found[row]), worst);
    return worst;
}

double worstBoxError(const Rows& wanted, const Rows& found, const Detections& detections) {
    double peak = 0;
    double worst = 0;
    for (std::size_t index = 0; index < wanted.numbers.size(); ++index) {
        peak = std::max(peak, std::abs(wanted.numbers[index]));
        if (detections.size() != wanted.count() || detections[index / wanted.width])
            worst = std::max(worst, std::abs(found.numbers[index] - wanted.numbers[index]));
    }
    return peak > 0 ? worst / peak : worst;
}

} // namespace

Detections findDetections(const Array& wantedLogits, const Array& foundLogits) {
    constexpr double leastChance = 0.05; // Far below any threshold at which a box is shown.
    if (wantedLogits.shape.size() != 3 || wantedLogits.shape != foundLogits.shape)
        return {};
    const std::optional<Rows> wanted = rowsOf(wantedLogits);
    const std::optional<Rows> found = rowsOf(foundLogits);
    if (!wanted || !found)
        return {};
    const auto isEmpty = [](Row logits) { return std::exp(logits.back() - logSumExp(logits)) > 1 - leastChance; };
    Detections detections;
    for (std::size_t row = 0; row < wanted->count(); ++row)
        detections.push_back(!isEmpty((*wanted)[row]) || !isEmpty((*found)[row]));
    // Where the last class is an ordinary one, it does not fill a third of the boxes.
    return 3 * std::ranges::count(detections, false) > std::ssize(detections) ? detections : Detections();
}

Reading takeReading(Measure measure, const Array& wanted, const Array& found, const Detections& detections) {
    constexpr double impossibleLogit = -1e9;
    const Reading unmeasurable{.figure = std::nan("")};
    std::optional<Rows> want = rowsOf(wanted);
    std::optional<Rows> got = rowsOf(found);
    if (!want || !got)
        return unmeasurable;
    if (wanted.shape == found.shape)
        fillGaps(*want, *got, measure == Measure::Kl ? impossibleLogit : 0);
    else if (measure != Measure::Spectral || want->count() != got->count())
        return unmeasurable;
    if (!isAllFinite(*got))
        return unmeasurable;
    switch (measure) {
    case Measure::Kl: return compareLogits(*want, *got);
    case Measure::Cosine: return {meanCosine(*want, *got)};
    case Measure::Psnr: return {peakSignalToNoise(*want, *got)};
    case Measure::Spectral: return {worstSpectralDistance(*want, *got)};
    case Measure::Boxes: return {worstBoxError(*want, *got, detections)};
    case Measure::MaxError: break;
    }
    return unmeasurable;
}

} // namespace halfscope
