#include "core/base/draws.h"
#include "core/ranges/kernels.h"

#include <QTest>
#include <hwy/targets.h>

#include <array>
#include <bit>

using namespace halfscope;

namespace {

/// Any bit pattern, or with `isTame` only those of ordinary sizes, so that the fast path runs too.
std::vector<float> hardFloats(std::size_t count, bool isTame) {
    constexpr std::array special{0.0F,      -0.0F,     halfVanishes, 0x1.000002p-25F, 1e-45F,
                                 halfLimit, 65519.99F, 65520.0F,     Range::infinity, -Range::infinity};
    Draws draws(count);
    std::vector<float> floats(count);
    for (float& element : floats) {
        const auto any = std::bit_cast<float>(static_cast<std::uint32_t>(draws.below(0x1p32)));
        element = isTame ? std::ldexp(static_cast<float>(draws.normal()), static_cast<int>(draws.below(48)) - 30) : any;
        if (draws.below(8) == 0)
            element = special[static_cast<std::size_t>(draws.below(special.size() - (isTame ? 2 : 0)))];
    }
    return floats;
}

Range plainRange(std::span<const float> floats) {
    Range range{.count = floats.size()};
    for (const float element : floats) {
        range.nan += std::isnan(element) ? 1 : 0;
        range.inf += std::isinf(element) ? 1 : 0;
        range.zero += element == 0 ? 1 : 0;
        range.vanishing += element != 0 && static_cast<_Float16>(element) == 0 ? 1 : 0;
        if (std::isfinite(element))
            range.merge({element, element, element == 0 ? Range::infinity : std::abs(element)});
    }
    return range;
}

ExponentCounts plainExponents(std::span<const float> floats) {
    ExponentCounts counts{};
    for (const float element : floats)
        if (std::isfinite(element) && element != 0)
            ++counts.at(std::max(std::ilogb(element) + Histogram::bias, 0));
    return counts;
}

} // namespace

/// Each test runs on every instruction set that this processor has.
class KernelsTest final : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<qint64>("target");
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
            QTest::newRow(hwy::TargetName(target)) << static_cast<qint64>(target);
    }

    void init() {
        QFETCH_GLOBAL(const qint64, target);
        hwy::SetSupportedTargetsForTest(target);
    }

    void measuresLikeAPlainLoop() {
        for (const bool isTame : {true, false}) {
            for (const std::size_t count : {1, 2, 8, 9, 18, 8193, 30'001}) {
                const std::vector<float> floats = hardFloats(count, isTame);
                const auto unaligned = std::span(floats).subspan(1);
                ExponentCounts exponents{};
                QVERIFY(measure(unaligned, &exponents) == plainRange(unaligned));
                QVERIFY(exponents == plainExponents(unaligned));
            }
        }
    }

    void narrowsLikeTheCompiler() {
        for (const bool isTame : {true, false}) {
            const std::vector<float> floats = hardFloats(200'003, isTame);
            std::vector<std::uint16_t> halves(floats.size() + 1, 0xABCD);
            narrow(ElementType::Float16, floats, halves);
            QCOMPARE(halves.back(), 0xABCD);
            for (std::size_t index = 0; index < floats.size(); ++index) {
                if (std::isnan(floats[index]))
                    QCOMPARE_GT(halves[index] & 0x7FFF, 0x7C00);
                else
                    QCOMPARE(halves[index], std::bit_cast<std::uint16_t>(static_cast<_Float16>(floats[index])));
            }
        }
    }

    void measuresNarrowTypes() {
        const std::array<std::uint16_t, 4> bits{0xC000, 0x3F80, 0x7F80, 0};
        const Range asHalf = measure(ElementType::Float16, std::as_bytes(std::span(bits)));
        const Range asBrain = measure(ElementType::BFloat16, std::as_bytes(std::span(bits)));
        QVERIFY((asHalf == Range{.min = -2, .max = 1.875F, .smallest = 1.875F, .count = 4, .nan = 1, .zero = 1}));
        QVERIFY((asBrain == Range{.min = -2, .max = 1, .smallest = 1, .count = 4, .inf = 1, .zero = 1}));
    }
};

QTEST_GUILESS_MAIN(KernelsTest)
#include "kernels_test.moc"
