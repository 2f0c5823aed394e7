// Convolutions, and the layout of the images between them.

#include "core/rewrite/fusion/recipes.h"
#include "core/rewrite/fusion/rules/rules.h"
#include <onnx/onnx_pb.h>

namespace halfscope::rules {
namespace {

Integers channelsLast(const Integers& byChannelsFirst) {
    return {byChannelsFirst[0], byChannelsFirst[2], byChannelsFirst[3], byChannelsFirst[1]};
}

/// The image that a Transpose of ours turned into `value`, or none.
ValueId lastOf(const Matcher& match, ValueId value) {
    const Node* node = match.producer(value, {"Transpose"});
    return node && match.draft().isNew(match.idOf(*node)) && intsAttribute(*node->proto, "perm") == toChannelsFirst
               ? node->input(0)
               : none<ValueId>;
}

Result<> sinkBelowShape(const Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    const auto clamped = [&](const char* name, std::int64_t fallback) {
        const std::int64_t axis = intAttribute(*node.proto, name, fallback);
        return std::clamp<std::int64_t>(axis < 0 ? axis + 4 : axis, 0, 4);
    };
    const std::int64_t start = clamped("start", 0);
    const Integers axes(toChannelsFirst.begin() + start, toChannelsFirst.begin() + std::max(start, clamped("end", 4)));
    const ValueId sizes =
        build.add({"", "Shape", {lastOf(match, node.input(0))}}, build.typeLike(node.output(0), fixedShape({4})));
    build.replaceBy(node.output(0), {"", "Gather", {sizes, build.integers(axes)}});
    return {};
}

/// Nearest neighbours by constant factors work in any layout.
Result<> reorderScales(const Matcher& match, PatchBuilder& build, std::vector<ValueId>& inputs) {
    const Node& node = match.root();
    const Numbers scales = node.inputs.size() == 3 && node.input(2) != none<ValueId>
                               ? match.draft().numbers[node.input(2)].value_or(Numbers())
                               : Numbers();
    if (scales.size() != 4 || textAttribute(*node.proto, "mode", "nearest") != "nearest" ||
        findAttribute(*node.proto, "axes") ||
        textAttribute(*node.proto, "coordinate_transformation_mode", "") == "tf_crop_and_resize")
        return noMatch();
    inputs = {lastOf(match, node.input(0)), node.input(1),
              build.constant(ElementType::Float32, {4}, {scales[0], scales[2], scales[3], scales[1]})};
    return {};
}

/// Those between convolutions that work as well with the channels last.
bool takesAnyLayout(const Node& node) {
    const bool isActivation = has(node, Trait::Pointwise) && infoOf(node).family == OpFamily::Activation;
    return isActivation || hasAny(node, {Trait::Adds, Trait::Multiplies}) ||
           isAnyOf(node, {"Cast", "Shape", "Resize", "Concat"});
}

/// The Conv takes over the root's output.
Result<> foldIntoConv(const Matcher& match, PatchBuilder& build, const Node& conv, const BatchNorm& constants) {
    const onnx::TensorProto* kernel = match.weight(conv.input(1));
    const onnx::TensorProto* bias = match.weight(conv.input(2));
    const std::int64_t channels = match.sizeOf(conv.input(1), 0);
    const bool isBiasKnown = !conv.hasInput(2) || (bias && match.shapeOf(conv.input(2)) == fixedShape({channels}));
    if (!kernel || byteSizeOf(*kernel) == 0 || !isBiasKnown)
        return fail("a weight or a statistic is not a constant");
    const ElementType type = elementTypeOf(*kernel);
    const ValueId scaled = build.madeWeight(type, {kernel->dims().begin(), kernel->dims().end()},
                                            normalizedKernel(*kernel, constants), {});
    const ValueId shifted = build.madeWeight(type, {channels}, normalizedBias(bias, constants, type), {});
    build.replaceBy(match.root().output(0), {"", "Conv", {conv.input(0), scaled, shifted}, {}, {}, match.idOf(conv)});
    return {};
}

} // namespace

Result<> foldFrozenBatchNorm(Matcher& match, PatchBuilder& build) {
    const Node& sum = match.root();
    const auto isPerChannel = [&](ValueId value) { return match.isVectorAlong(value, sum.output(0), 1); };
    const std::size_t offsetSlot = isPerChannel(sum.input(0)) ? 0 : 1;
    const Node* product = match.producer(sum.input(1 - offsetSlot), {"Mul"});
    if (!product || !isPerChannel(sum.input(offsetSlot)))
        return noMatch();
    const std::size_t factorSlot = isPerChannel(product->input(0)) ? 0 : 1;
    const Node* conv = match.producer(product->input(1 - factorSlot), {"Conv"});
    if (!conv || !isPerChannel(product->input(factorSlot)) || !match.haveSameShape(conv->output(0), sum.output(0)))
        return noMatch();
    match.claim(conv, "the convolution's result");
    match.claim(product);
    return foldIntoConv(match, build, *conv,
                        {{match.weight(product->input(factorSlot)), match.weight(sum.input(offsetSlot))}});
}

Result<> foldBatchNorm(Matcher& match, PatchBuilder& build) {
    const Node& norm = match.root();
    const Node* conv = match.claim(match.producer(norm.input(0), {"Conv"}), "the convolution's result");
    if (!conv)
        return noMatch();
    if (norm.outputs.size() != 1 || intAttribute(*norm.proto, "training_mode", 0) != 0)
        return fail("the BatchNormalization is in training mode");
    const std::int64_t channels = match.sizeOf(conv->input(1), 0);
    const auto isVector = [&](ValueId value) {
        return match.weight(value) && match.shapeOf(value) == fixedShape({channels});
    };
    if (norm.inputs.size() != 5 || !std::all_of(norm.inputs.begin() + 1, norm.inputs.end(), isVector))
        return fail("a weight or a statistic is not a constant");
    const BatchNorm constants{{match.weight(norm.input(1)), match.weight(norm.input(2)), match.weight(norm.input(3)),
                               match.weight(norm.input(4))},
                              floatAttribute(*norm.proto, "epsilon", 1e-5F)};
    return foldIntoConv(match, build, *conv, constants);
}

Result<> useChannelsLast(Matcher& match, PatchBuilder& build) {
    const Node& conv = *match.claim(&match.root());
    const Shape shape = match.shapeOf(conv.output(0));
    const onnx::TensorProto* kernel = match.weight(conv.input(1));
    if (shape.size() != 4 || (kernel && !isFloat(elementTypeOf(*kernel))))
        return noMatch();
    if (!kernel || kernel->dims_size() != 4 || byteSizeOf(*kernel) == 0)
        return fail("its weight is not a constant");
    const Integers dims(kernel->dims().begin(), kernel->dims().end());
    const ValueId source = match.source(conv.input(1));
    const ValueId weight = dims[2] * dims[3] == 1
                               ? build.reshapedWeight(source, channelsLast(dims))
                               : build.madeWeight(elementTypeOf(*kernel), channelsLast(dims),
                                                  transposedWeight(*kernel, toChannelsLast), {source});
    const Attributes window = findAttribute(*conv.proto, "kernel_shape")
                                  ? Attributes()
                                  : Attributes{{"kernel_shape", Integers{dims[2], dims[3]}}};
    const ValueId result =
        build.add({microsoftDomain,
                   "NhwcConv",
                   {build.transpose(conv.input(0), toChannelsLast), weight, conv.input(2)},
                   {},
                   window,
                   match.idOf(conv)},
                  build.typeLike(conv.output(0), {shape[0], shape[2], shape[3], shape[1]}), {conv.output(0)});
    build.replace(conv.output(0), build.transpose(result, toChannelsFirst));
    return {};
}

/// Moves our Transposes to channels-first downstream, until they meet one that undoes them.
Result<> sinkTransposes(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    if (!takesAnyLayout(node))
        return noMatch();
    const std::size_t images = isAnyOf(node, {"Resize", "Shape"}) ? 1 : node.inputs.size();
    if (std::all_of(node.inputs.begin(), node.inputs.begin() + std::ssize(std::span(node.inputs).first(images)),
                    [&](ValueId input) { return lastOf(match, input) == none<ValueId>; }))
        return noMatch();
    if (node.is("Shape"))
        return sinkBelowShape(match, build);
    const Shape shape = match.shapeOf(node.output(0));
    if (shape.size() != 4)
        return noMatch();
    Patch::NewNode moved{node.domain, node.op, node.inputs, {}, {}, match.idOf(*match.claim(&node))};
    if (node.is("Resize"))
        HS_TRY(reorderScales(match, build, moved.inputs));
    for (ValueId& input : std::span(moved.inputs).first(node.is("Resize") ? 0 : images)) {
        if (lastOf(match, input) != none<ValueId>)
            input = lastOf(match, input);
        else if (match.shapeOf(input).size() == 4)
            input = build.transpose(input, toChannelsLast);
        else if (input != none<ValueId> && build.typeOf(input).elementCount() != 1)
            return noMatch();
    }
    if (node.is("Concat"))
        moved.attributes = {{"axis", toChannelsFirst[(intAttribute(*node.proto, "axis", 0) + 4) & 3]}};
    const ValueId result =
        build.add(moved, build.typeLike(node.output(0), {shape[0], shape[2], shape[3], shape[1]}), {node.output(0)});
    build.replace(node.output(0), build.transpose(result, toChannelsFirst));
    return {};
}

} // namespace halfscope::rules
