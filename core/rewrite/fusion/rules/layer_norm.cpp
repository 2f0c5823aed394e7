// y = d / sqrt(mean(d²) + epsilon) * gain + bias, where d = x - mean(x) for a layer norm, and d = x for an RMS norm.

#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

struct Norm {
    ValueId input = none<ValueId>;
    ValueId output = none<ValueId>;
    ValueId gain = none<ValueId>;
    ValueId bias = none<ValueId>;
    double epsilon = 0;
    bool isCentred = false;
};

Result<> requireLastAxis(const Matcher& match, const Node& mean) {
    const Integers axes = match.axesOf(mean, 1);
    if (axes.size() != 1 || !match.isLastAxis(mean.input(0), axes.front()) ||
        intAttribute(*mean.proto, "keepdims", 1) == 0)
        return fail("the mean is not taken along the last axis alone, keeping it");
    return {};
}

/// The subtraction of x's own mean, if that is what makes `value`.
const Node* centring(const Matcher& match, ValueId value) {
    const Node* difference = match.producer(value, {"Sub"});
    const Node* mean = difference ? match.producer(difference->input(1), {"ReduceMean"}) : nullptr;
    return mean && match.isSame(mean->input(0), difference->input(0)) && requireLastAxis(match, *mean) ? difference
                                                                                                       : nullptr;
}

/// From the root down: the node that divides by it, and the dividend.
Result<std::pair<const Node*, ValueId>> findDivision(Matcher& match) {
    const ValueId root = match.root().output(0);
    const Node* division = match.reader(root, {"Div", "Reciprocal"});
    if (!division || !match.isSame(division->inputs.back(), root))
        return fail("nothing is divided by the deviation");
    if (division->is("Div") && match.scalar(division->input(0)) != 1)
        return std::pair(division, division->input(0));
    const Node* product = match.reader(match.claim(division, "the inverse deviation")->output(0), {"Mul"});
    if (!product)
        return fail("nothing is multiplied by the inverse deviation");
    return std::pair(product, match.otherOperand(*product, division->output(0)));
}

void extendByConstants(Matcher& match, Norm& norm) {
    const Node* product = match.reader(norm.output, {"Mul"});
    if (product && match.hasOneReader(norm.output) &&
        match.isVectorAlong(match.otherOperand(*product, norm.output), norm.output, -1)) {
        norm.gain = match.source(match.otherOperand(*product, norm.output));
        norm.output = product->output(0);
    }
    const Node* sum = match.reader(norm.output, {"Add"});
    if (const auto biased = match.biased(sum); biased && norm.isCentred && match.hasOneReader(norm.output)) {
        norm.bias = match.source(biased->second);
        norm.output = sum->output(0);
    }
}

/// Up to the division by the deviation.
Result<Norm> matchNormalization(Matcher& match, bool isCentred) {
    const Node* guard = match.producer(match.root().input(0), {"Add"});
    const std::size_t side = guard && match.producer(guard->input(0), {"ReduceMean"}) ? 0 : 1;
    const Node* variance = guard ? match.producer(guard->input(side), {"ReduceMean"}) : nullptr;
    const Node* square = variance ? match.producer(variance->input(0), {"Pow", "Mul"}) : nullptr;
    if (!square || (square->is("Mul") && !match.isSame(square->input(0), square->input(1))) ||
        (centring(match, square->input(0)) != nullptr) != isCentred)
        return noMatch();
    match.claim(square, "the square");
    if (const std::optional<double> exponent = match.scalar(square->input(1)); square->is("Pow") && exponent != 2)
        return fail("the exponent is {}, not 2", exponent ? formatNumber(*exponent) : "variable");
    HS_TRY(requireLastAxis(match, *match.claim(variance, "the variance")));
    const std::optional<double> epsilon = match.scalar(match.claim(guard, "the variance")->input(1 - side));
    if (!epsilon || !(*epsilon >= 0))
        return fail("epsilon is not one constant number, or is negative");
    match.claim(&match.root(), "the deviation");
    HS_ASSIGN(const auto division, findDivision(match));

    Norm norm{
        .input = square->input(0), .output = division.first->output(0), .epsilon = *epsilon, .isCentred = isCentred};
    ValueId dividend = division.second;
    if (isCentred) {
        norm.input = match.claim(centring(match, norm.input), "the centred input")->input(0);
        const Node* again = match.claim(centring(match, dividend), "the centred input");
        dividend = again ? again->input(0) : none<ValueId>;
    }
    if (!match.isSame(dividend, norm.input))
        return fail("another tensor is divided than the one whose variance is taken");
    return norm;
}

Result<Norm> matchNorm(Matcher& match, bool isCentred) {
    HS_ASSIGN(Norm norm, matchNormalization(match, isCentred));
    if (match.sizeOf(norm.input, -1) <= 0)
        return fail("the size of the last axis is not fixed");
    if (!match.haveSameShape(norm.input, norm.output))
        return fail("a constant has more axes than the input");
    extendByConstants(match, norm);
    if (constexpr std::int64_t longestGain = 1 << 20;
        norm.gain == none<ValueId> && match.sizeOf(norm.input, -1) > longestGain)
        return fail("it has no gain, and one of ones would take more than {}", countOf(longestGain, "element"));
    return norm;
}

void emit(const Matcher& match, PatchBuilder& build, const Norm& norm, std::string_view op) {
    const std::int64_t width = match.sizeOf(norm.input, -1);
    const ValueId gain = norm.gain == none<ValueId>
                             ? build.constant(build.typeOf(norm.input).element, {width}, Numbers(width, 1))
                             : build.reshapedWeight(norm.gain, {width});
    const ValueId bias = norm.bias == none<ValueId> ? norm.bias : build.reshapedWeight(norm.bias, {width});
    build.replaceBy(
        norm.output,
        {"",
         op,
         {norm.input, gain, bias},
         {},
         {{"axis", std::int64_t{-1}}, {"epsilon", static_cast<float>(norm.epsilon)}, {"stash_type", std::int64_t{1}}}});
}

} // namespace

Result<> fuseLayerNorm(Matcher& match, PatchBuilder& build) {
    HS_ASSIGN(const Norm norm, matchNorm(match, true));
    build.requireOpset(17);
    emit(match, build, norm, "LayerNormalization");
    return {};
}

/// Along an open length there can be no gain for each element, but there can be one for each channel.
Result<> fuseInstanceNorm(Matcher& match, PatchBuilder& build) {
    constexpr std::int64_t mostChannels = 1 << 16;
    const Result<Norm> norm = matchNormalization(match, true);
    const Shape shape = norm ? match.shapeOf(norm->input) : Shape();
    if (shape.size() != 3 || shape[2].isFixed() || !match.haveSameShape(norm->input, norm->output))
        return noMatch();
    const std::int64_t channels = shape[1].size;
    if (channels <= 0 || channels > mostChannels)
        return fail("the number of channels is not fixed, or is above {}", formatCount(mostChannels));
    // Older releases of cuDNN put this in the place of any smaller one.
    if (constexpr float leastEpsilon = 1e-5F; norm->epsilon < leastEpsilon)
        return fail("epsilon is below {}, which cuDNN may not keep to", formatNumber(leastEpsilon));
    const auto filled = [&](double number) {
        return build.constant(build.typeOf(norm->input).element, {channels}, Numbers(channels, number));
    };
    build.replaceBy(norm->output, {.op = "InstanceNormalization",
                                   .inputs = {norm->input, filled(1), filled(0)},
                                   .attributes = {{"epsilon", static_cast<float>(norm->epsilon)}}});
    return {};
}

Result<> fuseRmsNorm(Matcher& match, PatchBuilder& build) {
    constexpr int standardSince = 23;
    HS_ASSIGN(const Norm norm, matchNorm(match, false));
    const bool isStandard = match.wantsStandardOps() || match.draft().opset >= standardSince;
    build.requireOpset(isStandard ? standardSince : 0);
    emit(match, build, norm, isStandard ? "RMSNormalization" : "SimplifiedLayerNormalization");
    return {};
}

} // namespace halfscope::rules
