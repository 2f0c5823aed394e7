#include "core/model/half_format.h"
#include "core/ranges/kernels.h"
#include <QTest>
#include <bit>
#include <cmath>
#include <hwy/targets.h>

using namespace halfscope;

namespace {

/// In doubles, by the definition, so it shares nothing with the kernels.
float roundPlainly(const HalfFormat& format, float number) {
    if (!std::isfinite(number) || number == 0)
        return number;
    const int step = std::max(std::ilogb(number) + 1 - format.precisionBits, format.lowestExponent);
    const double rounded = std::ldexp(std::nearbyint(std::ldexp(double{number}, -step)), step);
    return std::abs(rounded) > format.limit ? std::copysign(Range::infinity, number) : static_cast<float>(rounded);
}

/// The first of `numbers` that some instruction set of this processor rounds wrongly, or nothing.
QString firstMistake(const HalfFormat& format, std::span<const float> numbers, std::span<const std::int64_t> targets) {
    std::vector<float> wanted(numbers.size());
    std::vector<float> found(numbers.size());
    std::ranges::transform(numbers, wanted.begin(), [&](float number) { return roundPlainly(format, number); });
    const auto isSame = [](float left, float right) {
        return std::bit_cast<std::uint32_t>(left) == std::bit_cast<std::uint32_t>(right) ||
               (std::isnan(left) && std::isnan(right));
    };
    for (const std::int64_t target : targets) {
        hwy::SetSupportedTargetsForTest(target);
        roundThrough(format.element, numbers, found);
        if (std::memcmp(wanted.data(), found.data(), found.size() * sizeof(float)) == 0)
            continue;
        if (const auto at = std::ranges::mismatch(wanted, found, isSame).in1; at != wanted.end())
            return QString::fromStdString(
                std::format("{:a} to {} on {}", numbers[at - wanted.begin()], format.name, hwy::TargetName(target)));
    }
    return {};
}

} // namespace

class RoundingTest final : public QObject {
    Q_OBJECT

private slots:
    /// Every sign, exponent and kept bits, each with the lower bits that decide a tie.
    void roundsTheHardInputs() {
        std::vector<float> numbers;
        for (std::uint32_t top = 0; top < 1U << 20; ++top)
            for (const std::uint32_t low : {0U, 1U, 0xFFFU})
                numbers.push_back(std::bit_cast<float>((top << 12) | low));
        QCOMPARE(firstMistake(float16, numbers, m_targets), "");
        QCOMPARE(firstMistake(bfloat16, numbers, m_targets), "");
    }

    void roundsAllInputs() {
        if (qEnvironmentVariableIsEmpty("HALFSCOPE_EXHAUSTIVE"))
            QSKIP("It takes minutes. Set HALFSCOPE_EXHAUSTIVE=1 to run it.");
        std::vector<float> numbers(1U << 16);
        for (std::uint32_t top = 0; top < 1U << 16; ++top) {
            for (std::uint32_t low = 0; low < 1U << 16; ++low)
                numbers[low] = std::bit_cast<float>((top << 16) | low);
            QCOMPARE(firstMistake(float16, numbers, m_targets), "");
            QCOMPARE(firstMistake(bfloat16, numbers, m_targets), "");
        }
    }

private:
    std::vector<std::int64_t> m_targets = hwy::SupportedAndGeneratedTargets();
};

QTEST_GUILESS_MAIN(RoundingTest)
#include "rounding_test.moc"
