#pragma once

#include <cstdint>
#include <optional>
#include <set>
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
    bool operator==(const Size&) const = default;
};

using Sizes = std::vector<Size>;

/// Arithmetic on sizes. Products stay exact, so that Reshape's -1 can be solved; any other result is a new symbol.
class SizeAlgebra {
public:
    Size unknown();
    /// The text under which onnx's inference carries a size along, and the way back.
    std::string name(const Size& size);
    [[nodiscard]] Size named(const std::string& name) const;

    /// Notes a size that the caller of the model chooses freely.
    void addFreeSymbol(const std::string& symbol) { m_free.emplace(symbol, std::set{symbol}); }
    /// Whether the two differ, and the caller chooses both. Other symbols may be two names for one size.
    [[nodiscard]] bool areIndependent(const Size& left, const Size& right) const;
    /// What two independent sizes broadcast to. Either may be 1.
    Size larger(const Size& left, const Size& right);

    Size add(const Size& left, const Size& right);
    Size multiply(const Size& left, const Size& right);
    Size product(const Sizes& sizes);
    /// Rounds toward zero, as ONNX's integer Div does.
    Size divide(const Size& dividend, const Size& divisor);
    Size divideRoundingUp(const Size& dividend, std::int64_t divisor);

private:
    Size symbol(std::string text);

    std::unordered_map<std::string, Size> m_named;
    /// What each "ceil(a/n)" stands for, so that halving twice reads "ceil(a/4)".
    std::unordered_map<std::string, std::pair<Size, std::int64_t>> m_quotients;
    /// For each free symbol and each result of larger(), the symbols of which it is the largest.
    std::unordered_map<std::string, std::set<std::string>> m_free;
    std::uint64_t m_unknowns = 0;
};

} // namespace halfscope
