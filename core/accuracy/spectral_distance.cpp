#include "core/accuracy/spectral_distance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

namespace halfscope {
namespace {

constexpr std::size_t frameLength = 512;
constexpr std::size_t frameStep = frameLength / 2;
constexpr std::size_t frameBins = frameLength / 2;
constexpr std::size_t bandCount = 32;
constexpr double evenBins = 12; // Up to here a band is about one bin wide.

using Bands = std::array<double, bandCount>;

/// The power in each band of each frame. Bands widen with frequency, as the ear's do.
std::vector<Bands> bandPowers(std::span<const double> sound) {
    std::array<std::complex<double>, frameLength> turns;
    for (std::size_t index = 0; index < frameLength; ++index)
        turns[index] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(index) / frameLength);
    std::vector<Bands> frames;
    for (std::size_t start = 0; start < sound.size(); start += frameStep) {
        std::array<double, frameLength> windowed{};
        for (std::size_t index = 0; index < std::min(frameLength, sound.size() - start); ++index)
            windowed[index] = sound[start + index] * (1 - turns[index].real());
        Bands& bands = frames.emplace_back();
        for (std::size_t bin = 0; bin < frameBins; ++bin) {
            std::complex<double> sum;
            for (std::size_t index = 0; index < frameLength; ++index)
                sum += windowed[index] * turns[bin * index % frameLength];
            const double height = std::log1p(static_cast<double>(bin) / evenBins) / std::log1p(frameBins / evenBins);
            bands[static_cast<std::size_t>(height * bandCount)] += std::norm(sum);
        }
    }
    return frames;
}

void convertToDecibels(std::vector<Bands>& frames, double silence) {
    for (Bands& bands : frames)
        for (double& power : bands)
            power = 10 * std::log10(power + silence);
}

double meanSquareBetween(const Bands& first, const Bands& second) {
    double sum = 0;
    for (std::size_t band = 0; band < bandCount; ++band)
        sum += (first[band] - second[band]) * (first[band] - second[band]);
    return sum / bandCount;
}

/// The mean along the best pairing of frames that strays little from their own times (dynamic time warping).
double meanSquareAligned(const std::vector<Bands>& first, const std::vector<Bands>& second) {
    constexpr double unreachable = std::numeric_limits<double>::infinity();
    const auto reach = static_cast<std::size_t>(std::abs(std::ssize(first) - std::ssize(second))) + 4;
    std::vector<double> above(second.size() + 1, unreachable);
    above[0] = 0;
    for (std::size_t row = 1; row <= first.size(); ++row) {
        std::vector<double> costs(second.size() + 1, unreachable);
        const std::size_t last = std::min(second.size(), row + reach);
        for (std::size_t column = row > reach ? row - reach : 1; column <= last; ++column) {
            const double cost = meanSquareBetween(first[row - 1], second[column - 1]);
            costs[column] = cost + std::min({above[column - 1] + cost, above[column], costs[column - 1]});
        }
        above = std::move(costs);
    }
    return above.back() / static_cast<double>(first.size() + second.size());
}

} // namespace

bool looksLikeSound(std::span<const double> numbers) {
    if (numbers.empty())
        return false;
    const auto count = static_cast<double>(numbers.size());
    const double mean = std::accumulate(numbers.begin(), numbers.end(), 0.0) / count;
    const double power = std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) / count;
    const double withNext = std::inner_product(numbers.begin() + 1, numbers.end(), numbers.begin(), 0.0) / count;
    const bool isInRange = std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 2; });
    return isInRange && mean * mean < power / 25 && withNext > power / 2;
}

double spectralDistance(std::span<const double> wanted, std::span<const double> found) {
    if (20 * std::abs(std::ssize(wanted) - std::ssize(found)) > std::ssize(wanted))
        return std::nan("");
    if (wanted.empty())
        return 0;
    std::vector<Bands> first = bandPowers(wanted);
    std::vector<Bands> second = bandPowers(found);
    double loudest = 1e-12;
    for (const Bands& bands : first)
        loudest = std::max(loudest, std::ranges::max(bands));
    const double silence = loudest * 1e-6; // What is 60 dB quieter is not heard beside it.
    convertToDecibels(first, silence);
    convertToDecibels(second, silence);
    return std::sqrt(meanSquareAligned(first, second));
}

} // namespace halfscope
