#include "core/inference/size_algebra.h"

#include "core/base/text.h"
#include "core/model/value_type.h"

#include "core/base/formatted.h"
#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

namespace halfscope {
namespace {

/// Past these, an expression no longer helps a reader.
constexpr std::size_t longestSymbol = 48;
constexpr std::size_t mostSymbols = 8;

bool isSafe(double result) {
    return std::abs(result) < 0x1p62;
}

std::optional<Size> exactQuotient(const Size& dividend, const Size& divisor) {
    if (divisor.factor <= 0 || dividend.factor % divisor.factor != 0 ||
        !std::ranges::includes(dividend.symbols, divisor.symbols))
        return {};
    Size quotient{dividend.factor / divisor.factor};
    std::ranges::set_difference(dividend.symbols, divisor.symbols, std::back_inserter(quotient.symbols));
    return quotient;
}

} // namespace

Size SizeAlgebra::unknown() {
    return {1, {anonymousSymbol + std::to_string(++m_unknowns)}};
}

Size SizeAlgebra::unknownInteger() {
    Size integer = unknown();
    m_facts[integer.symbols.front()].least = unbounded;
    return integer;
}

Size SizeAlgebra::symbol(const std::string& formula, Facts facts) {
    const auto [entry, isNew] = m_byFormula.try_emplace(formula);
    if (isNew) {
        entry->second = formula.size() > longestSymbol ? unknown() : Size{1, {formula}};
        m_facts[entry->second.symbols.front()] = std::move(facts);
    }
    return entry->second;
}

const SizeAlgebra::Facts& SizeAlgebra::factsOf(const Size& size) const {
    static const Facts nothing;
    const auto found = size.factor == 1 && size.symbols.size() == 1 ? m_facts.find(size.symbols[0]) : m_facts.end();
    return found == m_facts.end() ? nothing : found->second;
}

std::string SizeAlgebra::name(const Size& size) {
    if (size.isFixed())
        return std::to_string(size.factor);
    if (size.factor == 1 && size.symbols.size() == 1)
        return size.symbols.front();
    std::string text = join(size.symbols, "*");
    if (size.factor != 1)
        text.insert(0, size.factor == -1 ? "-" : formatted("{}*", size.factor));
    m_named.emplace(text, size);
    return text;
}

Size SizeAlgebra::named(const std::string& name) const {
    const auto found = m_named.find(name);
    return found == m_named.end() ? Size{1, {name}} : found->second;
}

double SizeAlgebra::least(const Size& size) const {
    auto bound = static_cast<double>(size.factor);
    for (const std::string& each : size.symbols) {
        const double its = factsOf({1, {each}}).least;
        if (size.factor < 0 || (its < 0 && size.symbols.size() > 1))
            return unbounded;
        bound *= its;
    }
    return bound;
}

void SizeAlgebra::noteLeast(const Size& size, double bound) {
    if (size.factor > 0 && size.symbols.size() == 1 && least(size) < bound)
        m_facts[size.symbols.front()].least = std::ceil(bound / static_cast<double>(size.factor));
}

void SizeAlgebra::noteEqual(const Size& left, const Size& right) {
    // Only broadcasts of plain symbols count, since another pass may number the unnamed ones differently.
    for (const auto& [whole, part] : {std::pair(left, right), std::pair(right, left)})
        if (std::ranges::count(factsOf(whole).parts, part) > 0 &&
            name(whole).find(anonymousSymbol) == std::string::npos)
            m_equalities.emplace(name(whole), part);
}

SizeAlgebra::Terms SizeAlgebra::termsOf(const Size& size) const {
    Terms terms = factsOf({1, size.symbols}).terms;
    const auto overflows = [&](std::int64_t factor) {
        return !isSafe(static_cast<double>(factor) * static_cast<double>(size.factor));
    };
    if (terms.empty() || std::ranges::any_of(std::views::values(terms), overflows))
        return {{size.symbols, size.factor}};
    for (std::int64_t& factor : std::views::values(terms))
        factor *= size.factor;
    return terms;
}

Size SizeAlgebra::add(const Size& left, const Size& right) {
    if (left.is(0) || right.is(0))
        return left.is(0) ? right : left;
    Facts sum{.terms = termsOf(left)};
    for (const auto& [symbols, factor] : termsOf(right)) {
        if (!isSafe(static_cast<double>(sum.terms[symbols]) + static_cast<double>(factor)))
            return unknownInteger();
        sum.terms[symbols] += factor;
    }
    std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
    if (sum.terms.size() <= 1)
        return sum.terms.empty() ? Size{0} : Size{sum.terms.begin()->second, sum.terms.begin()->first};
    if (sum.terms.size() > mostSymbols)
        return least(left) + least(right) >= 0 ? unknown() : unknownInteger();

    // The fixed term sorts first, and reads best last.
    std::string formula;
    std::string fixedTerm;
    for (const auto& [symbols, factor] : sum.terms) {
        std::string& text = symbols.empty() ? fixedTerm : formula;
        text += (factor > 0 ? "+" : "") + name({factor, symbols});
        sum.least += least({factor, symbols});
    }
    sum.least = std::max(sum.least, least(left) + least(right));
    return symbol(formatted("({}{})", formula.substr(formula.starts_with('+') ? 1 : 0), fixedTerm), std::move(sum));
}

Size SizeAlgebra::multiply(const Size& left, const Size& right) {
    if (left.is(0) || right.is(0))
        return {0};
    if (!isSafe(static_cast<double>(left.factor) * static_cast<double>(right.factor)) ||
        left.symbols.size() + right.symbols.size() > mostSymbols)
        return unknownInteger();
    Size result{left.factor * right.factor};
    std::ranges::merge(left.symbols, right.symbols, std::back_inserter(result.symbols));
    return result;
}

Size SizeAlgebra::product(const Sizes& sizes) {
    Size result;
    for (const Size& size : sizes)
        result = multiply(result, size);
    return result;
}

Size SizeAlgebra::divide(const Size& dividend, const Size& divisor) {
    if (divisor.factor <= 0)
        return unknownInteger();
    if (dividend.isFixed() && divisor.isFixed())
        return {dividend.factor / divisor.factor};
    if (auto quotient = exactQuotient(dividend, divisor))
        return *std::move(quotient);
    Facts facts{.least = least(dividend) >= 0 && least(divisor) >= 0 ? 0 : unbounded};
    if (divisor.isFixed())
        facts.least = std::floor(least(dividend) / static_cast<double>(divisor.factor));
    const bool isProduct = divisor.symbols.size() + (divisor.factor == 1 ? 0 : 1) > 1;
    const std::string below = isProduct ? formatted("({})", name(divisor)) : name(divisor);
    return symbol(formatted("({}/{})", name(dividend), below), std::move(facts));
}

Size SizeAlgebra::divideRoundingUp(const Size& dividend, std::int64_t divisor) {
    constexpr std::int64_t largestStride = 1 << 20;
    if (divisor <= 0 || divisor > largestStride)
        return unknownInteger();
    if (auto quotient = exactQuotient(dividend, {divisor}))
        return *std::move(quotient);
    if (dividend.isFixed())
        return {(dividend.factor / divisor) + (dividend.factor > 0 ? 1 : 0)};
    std::pair quotient(dividend, divisor);
    if (const auto inner = m_quotients.find(name(dividend));
        inner != m_quotients.end() && inner->second.second < largestStride)
        quotient = {inner->second.first, inner->second.second * divisor};
    Size result = symbol(formatted("ceil({}/{})", name(quotient.first), quotient.second),
                         {.least = std::ceil(least(dividend) / static_cast<double>(divisor))});
    m_quotients.emplace(name(result), quotient);
    return result;
}

Size SizeAlgebra::smaller(const Size& left, const Size& right) {
    if (least(subtract(right, left)) >= 0 || std::ranges::count(factsOf(left).bounds, right) > 0)
        return left;
    if (least(subtract(left, right)) >= 0 || std::ranges::count(factsOf(right).bounds, left) > 0)
        return right;
    const auto [first, second] = std::minmax(left, right);
    return symbol(formatted("min({},{})", name(first), name(second)),
                  {.least = std::min(least(left), least(right)), .bounds = {left, right}});
}

Size SizeAlgebra::atLeastZero(const Size& size) {
    if (least(size) >= 0)
        return size;
    return size.isFixed() ? Size{0} : symbol(formatted("max(0,{})", name(size)), {});
}

bool SizeAlgebra::isNeverOne(const Size& size) const {
    return size.isFixed() ? size.factor != 1 : size.factor > 1 || least(size) > 1;
}

Size SizeAlgebra::broadcast(const Size& left, const Size& right) {
    if (left == right || right.is(1) || (left.isFixed() && !left.is(1)))
        return left;
    if (left.is(1) || right.isFixed())
        return right;
    if (isNeverOne(left) || isNeverOne(right))
        return isNeverOne(left) ? left : right;

    Sizes all;
    for (const Size& size : {left, right}) {
        const Sizes& parts = factsOf(size).parts;
        std::ranges::copy(parts.empty() ? Sizes{size} : parts, std::back_inserter(all));
    }
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    // A size from 1 up to another is 1 whenever that is, so it widens nothing.
    Facts facts{.least = std::min(least(left), least(right))};
    std::ranges::copy_if(all, std::back_inserter(facts.parts), [&](const Size& part) {
        return least(part) < 1 || std::ranges::find_first_of(all, factsOf(part).bounds) == all.end();
    });
    if (facts.parts.size() == 1)
        return facts.parts.front();
    if (facts.parts.size() > mostSymbols)
        return unknown();
    std::vector<std::string> names;
    for (const Size& part : facts.parts)
        names.push_back(name(part));
    return symbol(formatted("max({})", join(names, ",")), std::move(facts));
}

} // namespace halfscope
