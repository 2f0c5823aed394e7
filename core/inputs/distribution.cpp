#include "core/inputs/distribution.h"

#include "core/base/text.h"

#include <array>
#include <charconv>

namespace halfscope {
namespace {

/// In the order of Distribution::Kind.
constexpr std::array<std::string_view, 5> kindNames{"normal", "uniform", "integers", "constant", "count"};

bool takesOneNumber(Distribution::Kind kind) {
    return kind == Distribution::Kind::Constant || kind == Distribution::Kind::Count;
}

} // namespace

double Distribution::draw(Draws& draws, std::int64_t position) const {
    switch (kind) {
    case Kind::Normal: return first + (second * draws.normal());
    case Kind::Uniform: return first + ((second - first) * draws.uniform());
    case Kind::Integers: return first + draws.below(second - first);
    case Kind::Count: return first + static_cast<double>(position);
    case Kind::Constant: break;
    }
    return first;
}

std::string Distribution::text() const {
    const std::string_view name = kindNames[static_cast<std::size_t>(kind)];
    return takesOneNumber(kind) ? formatted("{}({})", name, first) : formatted("{}({}, {})", name, first, second);
}

Result<Distribution> Distribution::parse(std::string_view text) {
    const Failure malformed =
        fail("expected normal(MEAN, DEVIATION), uniform(LOW, HIGH), integers(LOW, HIGH), constant(VALUE) or "
             "count(START), found '{}'",
             printable(text));
    text = trimmed(text);
    const std::size_t open = text.find('(');
    const auto* name = std::ranges::find(kindNames, lowerCase(trimmed(text.substr(0, open))));
    if (name == kindNames.end() || open == std::string_view::npos || !text.ends_with(')'))
        return malformed;
    std::vector<double> numbers;
    for (const std::string_view part : split(text.substr(open + 1, text.size() - open - 2), ',')) {
        const std::string_view digits = trimmed(part);
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
        if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(numbers.back()))
            return malformed;
    }
    const auto kind = static_cast<Kind>(name - kindNames.begin());
    if (numbers.size() != (takesOneNumber(kind) ? 1U : 2U))
        return malformed;
    if (kind == Kind::Normal ? numbers.back() < 0 : !takesOneNumber(kind) && numbers.back() <= numbers.front())
        return fail("in '{}', {}", printable(text),
                    kind == Kind::Normal ? "the deviation is negative" : "HIGH must be above LOW");
    return Distribution{kind, numbers.front(), numbers.back()};
}

} // namespace halfscope
