// The bias of a linear layer, added inside the kernel that follows.

#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

bool usesTanh(const Node& gelu) {
    return gelu.op == "FastGelu" || textAttribute(*gelu.proto, "approximate", "none") == "tanh";
}

ValueId vectorOf(const Matcher& match, PatchBuilder& build, ValueId bias) {
    return build.reshapedWeight(match.source(bias), {match.sizeOf(bias, -1)});
}

} // namespace

Result<> fuseBiasGelu(Matcher& match, PatchBuilder& build) {
    const Node& gelu = match.root();
    const Node* sum = match.producer(gelu.input(0));
    const auto biased = match.biased(sum);
    if (!biased || gelu.inputs.size() != 1)
        return noMatch();
    match.claim(sum, "the sum with the bias");
    build.replaceBy(gelu.output(0), {microsoftDomain,
                                     usesTanh(gelu) ? "FastGelu" : "BiasGelu",
                                     {biased->first, vectorOf(match, build, biased->second)}});
    return {};
}

/// With y = x + bias: the first half of y, times the Gelu of the second.
Result<> fuseBiasSplitGelu(Matcher& match, PatchBuilder& build) {
    constexpr std::array<std::int64_t, 5> widths{2560, 5120, 6144, 10240, 12288};
    const Node& gelu = match.root();
    const ValueId whole = match.wholeOf(gelu.input(0), 1);
    const Node* product = match.reader(gelu.output(0), {"Mul"});
    if (whole == none<ValueId> || !product ||
        !match.isSame(match.wholeOf(match.otherOperand(*product, gelu.output(0)), 0), whole))
        return noMatch();
    if (usesTanh(*match.claim(&gelu, "the gate")))
        return fail("its Gelu is the tanh form, and the kernel has the erf form");
    const auto biased = match.biased(match.claim(match.producer(whole), "the sum with the bias"));
    if (!biased)
        return fail("no constant bias is added before the split");
    if (const std::int64_t width = match.sizeOf(whole, -1); std::ranges::count(widths, width) == 0)
        return fail("the CUDA kernel takes 2560, 5120, 6144, 10240 or 12288 channels, not {}", width);
    if (match.shapeOf(whole).size() != 3)
        return fail("the CUDA kernel takes three axes");
    build.replaceBy(product->output(0),
                    {microsoftDomain, "BiasSplitGelu", {biased->first, vectorOf(match, build, biased->second)}});
    return {};
}

/// x + bias + skip.
Result<> fuseBiasAdd(Matcher& match, PatchBuilder& build) {
    const Node& sum = match.root();
    const Shape shape = match.shapeOf(sum.output(0));
    for (const std::size_t side : {0, 1}) {
        const Node* inner = match.producer(sum.input(side));
        const auto biased = match.biased(inner);
        if (!biased || shape.size() != 3 || !isSameShape(match.shapeOf(sum.input(0)), match.shapeOf(sum.input(1))))
            continue;
        match.claim(inner, "the sum with the bias");
        if (const std::int64_t width = shape[2].size; width != 320 && width != 640 && width != 1280)
            return fail("the CUDA kernel takes 320, 640 or 1280 channels, not {}", width);
        build.replaceBy(
            sum.output(0),
            {microsoftDomain, "BiasAdd", {biased->first, vectorOf(match, build, biased->second), sum.input(1 - side)}});
        return {};
    }
    return noMatch();
}

} // namespace halfscope::rules
