#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace halfscope {

/// An integer that may depend on the inputs' sizes: a factor times a product of symbols.
struct Size {
    std::int64_t factor = 1;
    std::vector<std::string> symbols; ///< Sorted.

    [[nodiscard]] bool isFixed() const { return symbols.empty(); }
    [[nodiscard]] bool is(std::int64_t number) const { return isFixed() && factor == number; }
    auto operator<=>(const Size&) const = default;
};

using Sizes = std::vector<Size>;

/// Arithmetic on sizes. Two results are equal only if they are so on every run. A result that is no product gets a
/// symbol, and the same formula always gets the same one.
class SizeAlgebra {
public:
    /// For some formulas, a simpler size that they are known to equal.
    using Equalities = std::unordered_map<std::string, Size>;

    explicit SizeAlgebra(Equalities known = {}) : m_byFormula(std::move(known)) {}

    /// A size of which nothing is known.
    Size unknown();
    /// The same for an integer, which may be negative.
    Size unknownInteger();
    /// The text under which onnx's inference carries a size along, and the way back.
    std::string name(const Size& size);
    [[nodiscard]] Size named(const std::string& name) const;

    /// A number that the size is never below. It may be minus infinity.
    [[nodiscard]] double least(const Size& size) const;
    /// Only for what holds on every run.
    void noteLeast(const Size& size, double bound);

    /// Notes that a run fails unless both are equal. Sizes that were worked out earlier know nothing of it.
    void noteEqual(const Size& left, const Size& right);
    /// What another pass over the graph could start from.
    [[nodiscard]] const Equalities& equalities() const { return m_equalities; }

    Size add(const Size& left, const Size& right);
    Size subtract(const Size& left, const Size& right) { return add(left, multiply(right, {-1})); }
    Size multiply(const Size& left, const Size& right);
    Size product(const Sizes& sizes);
    /// Rounds toward zero, as ONNX's integer Div does.
    Size divide(const Size& dividend, const Size& divisor);
    Size divideRoundingUp(const Size& dividend, std::int64_t divisor);
    Size smaller(const Size& left, const Size& right);
    Size atLeastZero(const Size& size);
    /// What two sizes broadcast to. They may differ, since either may be 1.
    Size broadcast(const Size& left, const Size& right);

private:
    static constexpr double unbounded = -std::numeric_limits<double>::infinity();

    /// The factor of each product of symbols in a sum.
    using Terms = std::map<std::vector<std::string>, std::int64_t>;

    struct Facts {
        double least = 0;
        Terms terms;  ///< If it is a sum.
        Sizes bounds; ///< If it is the smaller of two sizes.
        Sizes parts;  ///< If it is what several sizes broadcast to. Sorted.
    };

    Size symbol(const std::string& formula, Facts facts);
    /// Those of a size that is a single symbol, and else none.
    [[nodiscard]] const Facts& factsOf(const Size& size) const;
    [[nodiscard]] Terms termsOf(const Size& size) const;
    [[nodiscard]] bool isNeverOne(const Size& size) const;

    std::unordered_map<std::string, Size> m_named;
    Equalities m_byFormula;
    Equalities m_equalities;
    std::unordered_map<std::string, Facts> m_facts;
    /// What each "ceil(a/n)" stands for, so that halving twice reads "ceil(a/4)".
    std::unordered_map<std::string, std::pair<Size, std::int64_t>> m_quotients;
    std::uint64_t m_unknowns = 0;
};

} // namespace halfscope
