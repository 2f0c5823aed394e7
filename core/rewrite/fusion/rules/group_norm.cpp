// PyTorch writes a group norm as Reshape, InstanceNormalization, Reshape, Mul and Add. A SiLU may follow.

#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

struct GroupNorm {
    ValueId input;
    ValueId output;
    ValueId gain;
    ValueId bias;
    std::int64_t groups;
};

bool isFilledWith(const Matcher& match, ValueId value, double number) {
    const std::optional<Numbers>& numbers = match.draft().numbers[value];
    return numbers && std::ranges::count(*numbers, number) == std::ssize(*numbers);
}

Result<GroupNorm> matchSpelledOut(Matcher& match) {
    const Node& norm = match.root();
    const Node* split = match.producer(norm.input(0), {"Reshape"});
    const Node* joined = match.reader(norm.output(0), {"Reshape"});
    if (!split || !joined || norm.inputs.size() != 3 || match.shapeOf(norm.input(0)).size() != 3)
        return noMatch();
    match.claim(&norm, "the normalized groups");
    if (!isFilledWith(match, norm.input(1), 1) || !isFilledWith(match, norm.input(2), 0))
        return fail("the InstanceNormalization scales or shifts each group");
    // Clean-up may have merged an earlier Reshape into the first, so the second tells the shape.
    const ValueId normalized = match.claim(joined, "the normalized groups")->output(0);
    const Shape shape = match.shapeOf(normalized);
    const Shape before = match.shapeOf(split->input(0));
    const std::int64_t groups = match.sizeOf(norm.input(0), 1);
    const bool keepsChannels = shape.size() > 2 && before.size() > 2 && isSameSize(shape[1], before[1]) &&
                               isSameSize(shape[0], before[0]) && isSameSize(shape[0], match.shapeOf(norm.input(0))[0]);
    if (!keepsChannels || groups <= 0 || shape[1].size % groups != 0)
        return fail("the Reshapes around it are not known to group the channels and restore them");
    const Node* product = match.claim(match.reader(normalized, {"Mul"}), "the scaled result");
    const Node* sum = product ? match.reader(product->output(0), {"Add"}) : nullptr;
    const ValueId gain = sum ? match.otherOperand(*product, normalized) : none<ValueId>;
    const ValueId bias = sum ? match.otherOperand(*sum, product->output(0)) : none<ValueId>;
    if (!match.isVectorAlong(gain, normalized, 1) || !match.isVectorAlong(bias, normalized, 1))
        return fail("no Mul and Add by a constant for each channel follow");
    return GroupNorm{split->input(0), sum->output(0), match.source(gain), match.source(bias), groups};
}

Result<GroupNorm> matchStandard(Matcher& match) {
    const Node& norm = match.root();
    if (match.wantsStandardOps())
        return noMatch();
    const std::int64_t channels = match.sizeOf(match.claim(&norm)->input(0), 1);
    const std::int64_t groups = intAttribute(*norm.proto, "num_groups", 0);
    if (groups <= 0 || !match.weight(norm.input(1)) || !match.weight(norm.input(2)) ||
        match.sizeOf(norm.input(1), 0) != channels || match.sizeOf(norm.input(2), 0) != channels)
        return fail("its scale and bias are not constants for each channel");
    return GroupNorm{norm.input(0), norm.output(0), match.source(norm.input(1)), match.source(norm.input(2)), groups};
}

/// The end of x * sigmoid(x), if that is all that reads x.
ValueId siluOf(const Matcher& match, ValueId value) {
    const Value& read = match.draft().values[value];
    const Node* gate = match.reader(value, {"Sigmoid"});
    const Node* product = gate ? match.reader(gate->output(0), {"Mul"}) : nullptr;
    const bool isSilu = product && match.isSame(match.otherOperand(*product, gate->output(0)), value) &&
                        read.uses.size() == 2 && !read.isGraphOutput && match.hasOneReader(gate->output(0));
    return isSilu ? product->output(0) : none<ValueId>;
}

/// Gives `result` the shape of `output`, which has the same first two axes.
Result<> replaceReshaped(PatchBuilder& build, ValueId output, ValueId result) {
    const Shape shape = build.shapeOf(output);
    if (!isSameShape(shape, build.shapeOf(result)) && shape.size() != 3)
        return fail("its result is not known to have the shape of its input");
    build.replace(output,
                  isSameShape(shape, build.shapeOf(result)) ? result : build.reshape(result, {0, 0, -1}, shape));
    return {};
}

} // namespace

Result<> fuseGroupNorm(Matcher& match, PatchBuilder& build) {
    HS_ASSIGN(const GroupNorm norm,
              match.root().is("InstanceNormalization") ? matchSpelledOut(match) : matchStandard(match));
    Shape shape = match.shapeOf(norm.input);
    const std::int64_t channels = match.sizeOf(norm.input, 1);
    const float epsilon = floatAttribute(*match.root().proto, "epsilon", 1e-5F);
    const ValueId gain = build.reshapedWeight(norm.gain, {channels});
    const ValueId bias = build.reshapedWeight(norm.bias, {channels});
    if (match.wantsStandardOps()) {
        build.requireOpset(21);
        return replaceReshaped(build, norm.output,
                               build.add({"",
                                          "GroupNormalization",
                                          {norm.input, gain, bias},
                                          {},
                                          {{"num_groups", norm.groups}, {"epsilon", epsilon}}},
                                         build.typeOf(norm.input), {norm.output}));
    }

    if (const std::int64_t size = channels / norm.groups; size % 2 != 0 || size > 512)
        return fail("a group has {}, and the CUDA kernel takes an even number up to 512", countOf(size, "channel"));
    if (shape.size() != 3 && shape.size() != 4)
        return fail("its input has {} axes, and the CUDA kernel takes images", shape.size());
    const ValueId activated = siluOf(match, norm.output);
    const ValueId output = activated == none<ValueId> ? norm.output : activated;
    shape.resize(4, Dim{1});
    const ValueId image = build.transpose(
        match.shapeOf(norm.input).size() == 4 ? norm.input : build.reshape(norm.input, {0, 0, -1, 1}, shape),
        toChannelsLast);
    const Attributes attributes{{"groups", norm.groups},
                                {"epsilon", epsilon},
                                {"activation", std::int64_t{output == activated ? 1 : 0}},
                                {"channels_last", std::int64_t{1}}};
    const ValueId result =
        build.add({microsoftDomain, "GroupNorm", {image, gain, bias}, {}, attributes}, build.typeOf(image), {output});
    return replaceReshaped(build, output, build.transpose(result, toChannelsFirst));
}

Result<> fuseSkipGroupNorm(Matcher& match, PatchBuilder& build) {
    const Node& norm = match.root();
    const Node* sum = match.producer(norm.input(0), {"Add"});
    const Shape shape = match.shapeOf(norm.input(0));
    if (!sum || shape.size() != 4 || intAttribute(*norm.proto, "channels_last", 1) == 0)
        return noMatch();
    const std::size_t side = isSameShape(match.shapeOf(match.claim(sum)->input(0)), shape) ? 0 : 1;
    const Shape skip = match.shapeOf(sum->input(1 - side));
    if (!isSameShape(match.shapeOf(sum->input(side)), shape) ||
        (!isSameShape(skip, shape) && !isSameShape(skip, {shape[0], Dim{1}, Dim{1}, shape[3]})))
        return fail("what is added is not known to be an image of the same shape, or a vector for each image");
    std::vector<ValueId> more;
    if (!match.hasOneReader(norm.input(0)))
        build.replace(sum->output(0), more.emplace_back(build.value(build.typeOf(sum->output(0)))));
    build.replaceBy(norm.output(0), {microsoftDomain,
                                     "SkipGroupNorm",
                                     {sum->input(side), norm.input(1), norm.input(2), sum->input(1 - side)},
                                     std::move(more),
                                     {},
                                     match.idOf(norm)});
    return {};
}

} // namespace halfscope::rules
