// Gelu: x/2 * (1 + erf(x/√2)), or with tanh(√(2/π) * (x + 0.044715 x³)). QuickGelu: x * sigmoid(a x).

#include "core/rewrite/fusion/rules/rules.h"
#include <numbers>

namespace halfscope::rules {
namespace {

using Cubic = std::array<double, 4>;

std::optional<Cubic> multiply(const Cubic& left, const Cubic& right) {
    Cubic product{};
    for (std::size_t first = 0; first < left.size(); ++first) {
        for (std::size_t second = 0; second < right.size(); ++second) {
            const double term = left.at(first) * right.at(second);
            if (term != 0 && first + second >= product.size())
                return {};
            product.at((first + second) % product.size()) += term;
        }
    }
    return product;
}

/// `value` as a polynomial in x, however its terms and factors are ordered.
std::optional<Cubic> expand(const Matcher& match, ValueId value, ValueId x, int stepsLeft = 6) {
    if (match.isSame(value, x))
        return Cubic{0, 1};
    if (const std::optional<double> number = match.scalarFor(value, x))
        return Cubic{*number};
    const Node* node = match.producer(value, {"Add", "Mul", "Div", "Pow"});
    std::optional<Cubic> left = node && stepsLeft > 0 ? expand(match, node->input(0), x, stepsLeft - 1) : std::nullopt;
    const std::optional<Cubic> right = left ? expand(match, node->input(1), x, stepsLeft - 1) : std::nullopt;
    if (!left || !right)
        return {};
    if (node->is("Add")) {
        std::ranges::transform(*left, *right, left->begin(), std::plus());
        return left;
    }
    const double number = match.scalar(node->input(1)).value_or(0);
    if (node->is("Mul") || (node->is("Div") && number != 0))
        return multiply(*left, node->is("Mul") ? *right : Cubic{1 / number});
    const std::optional<Cubic> square =
        node->is("Pow") && (number == 2 || number == 3) ? multiply(*left, *left) : std::nullopt;
    return square && number == 3 ? multiply(*square, *left) : square;
}

/// factor * x * gate, where the root's argument is a polynomial in x.
struct Gated {
    ValueId x = none<ValueId>;
    ValueId output = none<ValueId>;
    double factor = 1;
    Cubic argument{};
};

/// Follows the products from `gate` on, until x and the factor `wanted` have both been met.
Result<Gated> followProducts(Matcher& match, ValueId gate, double wanted) {
    Gated gated{.output = gate};
    for (int step = 0; step < 3 && (gated.x == none<ValueId> || gated.factor != wanted); ++step) {
        const Node* product = match.reader(gated.output, {"Mul", "Div"});
        const auto scaled = product ? match.scaled(*product) : std::nullopt;
        if (!scaled && (!product || !product->is("Mul") || gated.x != none<ValueId>))
            break;
        match.claim(match.producer(gated.output), "the gate");
        if (scaled) {
            gated.factor *= scaled->second;
        } else {
            gated.x = match.otherOperand(*product, gated.output);
            const Node* before = match.producer(gated.x, {"Mul", "Div"});
            if (const auto halved = before ? match.scaled(*before) : std::nullopt;
                halved && !expand(match, match.root().input(0), gated.x)) {
                gated.x = halved->first;
                gated.factor *= halved->second;
            }
        }
        gated.output = product->output(0);
    }
    const std::optional<Cubic> argument =
        gated.x == none<ValueId> ? std::nullopt : expand(match, match.root().input(0), gated.x);
    if (!argument || match.shapeOf(gated.x).size() != match.shapeOf(gated.output).size())
        return noMatch();
    if (gated.factor != wanted)
        return fail("the result is scaled by {}, not {}", formatNumber(gated.factor), wanted);
    gated.argument = *argument;
    return gated;
}

Result<Gated> matchGelu(Matcher& match, const Cubic& wanted) {
    const Node* sum = match.reader(match.root().output(0), {"Add"});
    const std::optional<double> offset =
        sum ? match.scalarFor(match.otherOperand(*sum, match.root().output(0)), match.root().output(0)) : std::nullopt;
    if (!offset)
        return noMatch();
    match.claim(&match.root(), "the gate");
    HS_ASSIGN(const Gated gated, followProducts(match, sum->output(0), 0.5));
    if (*offset != 1)
        return fail("{} is added to the gate, not 1", formatNumber(*offset));
    for (std::size_t power = 0; power < wanted.size(); ++power)
        if (!isNear(gated.argument.at(power), wanted.at(power)))
            return fail("the factor of x^{} inside {} is {}, not {}", power, match.root().op,
                        formatNumber(gated.argument.at(power)), formatNumber(wanted.at(power)));
    return gated;
}

constexpr int standardGeluSince = 20;

} // namespace

Result<> fuseGelu(Matcher& match, PatchBuilder& build) {
    HS_ASSIGN(const Gated gated, matchGelu(match, {0, 1 / std::numbers::sqrt2}));
    const bool isStandard = match.wantsStandardOps();
    build.requireOpset(isStandard ? standardGeluSince : 0);
    build.replaceBy(gated.output, {isStandard ? "" : microsoftDomain, "Gelu", {gated.x}});
    return {};
}

Result<> fuseFastGelu(Matcher& match, PatchBuilder& build) {
    constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    HS_ASSIGN(const Gated gated, matchGelu(match, {0, slope, 0, slope * 0.044715}));
    if (match.wantsStandardOps()) {
        build.requireOpset(standardGeluSince);
        build.replaceBy(gated.output, {"", "Gelu", {gated.x}, {}, {{"approximate", std::string("tanh")}}});
    } else {
        build.replaceBy(gated.output, {microsoftDomain, "FastGelu", {gated.x}});
    }
    return {};
}

Result<> fuseQuickGelu(Matcher& match, PatchBuilder& build) {
    HS_ASSIGN(const Gated gated, followProducts(match, match.root().output(0), 1));
    if (gated.argument != Cubic{0, gated.argument[1]})
        return fail("the argument of the Sigmoid is not a multiple of x");
    const bool isStandard = match.wantsStandardOps();
    build.requireOpset(isStandard ? 24 : 0);
    build.replaceBy(gated.output, {isStandard ? "" : microsoftDomain,
                                   isStandard ? "Swish" : "QuickGelu",
                                   {gated.x},
                                   {},
                                   {{"alpha", static_cast<float>(gated.argument[1])}}});
    return {};
}

} // namespace halfscope::rules
