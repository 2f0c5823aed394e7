#include "core/inference/size_algebra.h"

#include "core/base/text.h"
#include "core/model/value_type.h"

#include "core/base/formatted.h"
#include <algorithm>
#include <cmath>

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

Size SizeAlgebra::symbol(std::string text) {
    return text.size() > longestSymbol ? unknown() : Size{1, {std::move(text)}};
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

bool SizeAlgebra::areIndependent(const Size& left, const Size& right) const {
    const auto isFree = [&](const Size& size) {
        return size.factor == 1 && size.symbols.size() == 1 && m_free.contains(size.symbols.front());
    };
    return left != right && isFree(left) && isFree(right);
}

Size SizeAlgebra::larger(const Size& left, const Size& right) {
    std::set<std::string> parts = m_free.at(left.symbols.front());
    parts.merge(std::set(m_free.at(right.symbols.front())));
    if (parts.size() > mostSymbols)
        return unknown();
    const std::string text = formatted("max({})", join(std::vector(parts.begin(), parts.end()), ","));
    m_free.emplace(text, std::move(parts));
    return {1, {text}};
}

Size SizeAlgebra::add(const Size& left, const Size& right) {
    if (left.is(0) || right.is(0))
        return left.is(0) ? right : left;
    if (left.symbols != right.symbols)
        return symbol(formatted("({}{}{})", name(left), right.factor < 0 ? "" : "+", name(right)));
    if (!isSafe(static_cast<double>(left.factor) + static_cast<double>(right.factor)))
        return unknown();
    const std::int64_t sum = left.factor + right.factor;
    return sum == 0 ? Size{0} : Size{sum, left.symbols};
}

Size SizeAlgebra::multiply(const Size& left, const Size& right) {
    if (left.is(0) || right.is(0))
        return {0};
    if (!isSafe(static_cast<double>(left.factor) * static_cast<double>(right.factor)) ||
        left.symbols.size() + right.symbols.size() > mostSymbols)
        return unknown();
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
        return unknown();
    if (dividend.isFixed() && divisor.isFixed())
        return {dividend.factor / divisor.factor};
    if (auto quotient = exactQuotient(dividend, divisor))
        return *std::move(quotient);
    return divisor.isFixed() ? symbol(formatted("({}/{})", name(dividend), divisor.factor)) : unknown();
}

Size SizeAlgebra::divideRoundingUp(const Size& dividend, std::int64_t divisor) {
    constexpr std::int64_t largestStride = 1 << 20;
    if (divisor <= 0 || divisor > largestStride)
        return unknown();
    if (auto quotient = exactQuotient(dividend, {divisor}))
        return *std::move(quotient);
    if (dividend.isFixed())
        return {(dividend.factor / divisor) + 1};
    std::pair quotient(dividend, divisor);
    if (const auto inner = m_quotients.find(name(dividend));
        inner != m_quotients.end() && inner->second.second < largestStride)
        quotient = {inner->second.first, inner->second.second * divisor};
    const std::string text = formatted("ceil({}/{})", name(quotient.first), quotient.second);
    m_quotients.emplace(text, quotient);
    return symbol(text);
}

} // namespace halfscope
