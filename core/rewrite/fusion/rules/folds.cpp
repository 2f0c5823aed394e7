// Work that gives the same result on every run, or that another node does already.

#include "core/rewrite/fusion/recipes.h"
#include "core/rewrite/fusion/rules/rules.h"
#include <numeric>
#include <onnx/onnx_pb.h>

namespace halfscope::rules {
namespace {

Integers dimsOf(const Shape& shape) {
    Integers dims;
    for (const Dim& dim : shape)
        dims.push_back(dim.size);
    return dims;
}

Result<> foldWeightLayout(const Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    const ValueId input = match.source(node.input(0));
    const onnx::TensorProto* weight = match.weight(input);
    const ValueType& type = build.typeOf(node.output(0));
    // A weight with other readers would be stored twice.
    if (!weight || !isFloat(type.element) || type.elementCount().value_or(0) == 0 || !match.hasOneReader(node.input(0)))
        return noMatch();
    const Integers dims = dimsOf(match.shapeOf(node.output(0)));
    Integers order = intsAttribute(*node.proto, "perm");
    order = order.empty() && dims.size() == 2 ? Integers{1, 0} : order;
    // This one is turned in memory.
    constexpr std::uint64_t mostBytes = std::uint64_t{64} << 20;
    if (has(node, Trait::Reshapes))
        build.replace(node.output(0), build.reshapedWeight(input, dims));
    else if (node.is("Transpose") && !order.empty() && std::ssize(order) == weight->dims_size() &&
             byteSizeOf(*weight) <= mostBytes)
        build.replace(node.output(0), build.madeWeight(type.element, dims, transposedWeight(*weight, order), {input}));
    else
        return noMatch();
    return {};
}

/// Numbers are doubles, which round the largest integers.
bool isExact(const Draft& draft, ValueId value) {
    return isFloat(draft.values[value].type.element) ||
           std::ranges::all_of(*draft.numbers[value], [](double number) { return std::abs(number) < 0x1p53; });
}

bool isSameValue(const Draft& draft, const Node& reader, ValueId first, ValueId second) {
    if (first == second)
        return true;
    if (first == none<ValueId> || second == none<ValueId> || !draft.numbers[first] || !draft.numbers[second])
        return false;
    // To a Slice, all inexact integers mean "to the end".
    if (!reader.is("Slice") && !isExact(draft, first))
        return false;
    const auto isSameNumber = [](double left, double right) {
        return left == right && std::signbit(left) == std::signbit(right);
    };
    return std::ranges::equal(*draft.numbers[first], *draft.numbers[second], isSameNumber) &&
           draft.values[first].type.element == draft.values[second].type.element &&
           draft.values[first].type.shape == draft.values[second].type.shape;
}

bool haveSameAttributes(const Node& first, const Node& second) {
    if (first.is("Gather")) // Exporters spell out its default, and the rules do not.
        return intAttribute(*first.proto, "axis", 0) == intAttribute(*second.proto, "axis", 0);
    return std::ranges::equal(
        first.proto->attribute(), second.proto->attribute(),
        [](const auto& left, const auto& right) { return left.SerializeAsString() == right.SerializeAsString(); });
}

bool doesTheSame(const Draft& draft, const Node& first, const Node& second) {
    return first.op == second.op && first.domain == second.domain && first.graph == second.graph &&
           second.output(0) != none<ValueId> &&
           std::ranges::equal(first.inputs, second.inputs,
                              [&](ValueId left, ValueId right) { return isSameValue(draft, first, left, right); }) &&
           haveSameAttributes(first, second);
}

/// The runtime infers shapes with onnx as it loads, and trusts them. It must not learn a size that it would get wrong.
Result<> checkThatSizeMayShow(const Value& value) {
    if (value.leadsToDisputedSize && isInteger(value.type.element))
        return fail("a constant here would lead onnx to infer a wrong size for a later node");
    return {};
}

} // namespace

Result<> foldConstant(Matcher& match, PatchBuilder& build) {
    const Draft& draft = match.draft();
    const ValueId output = match.root().output(0);
    const Value& value = draft.values[output];
    const std::optional<Numbers>& numbers = draft.numbers[output];
    if (value.constant || value.isGraphOutput || value.uses.empty())
        return noMatch();
    if (!numbers)
        return foldWeightLayout(match, build);
    // Only the end of a chain is folded, and the rest goes with it.
    const auto isFoldedLater = [&](const Use& use) {
        const ValueId next = draft.nodes[use.node].output(0);
        return next != none<ValueId> && draft.numbers[next] && !draft.values[next].isGraphOutput;
    };
    if (std::ranges::all_of(value.uses, isFoldedLater) || !isExact(draft, output))
        return noMatch();
    HS_TRY(checkThatSizeMayShow(value));
    build.replace(output, build.constant(value.type.element, dimsOf(match.shapeOf(output)), *numbers));
    return {};
}

/// A target may say "as the input" with 0, and "the rest" with -1, so open sizes stay open.
Result<> foldReshapeTarget(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    if (node.input(1) == none<ValueId> || match.integers(node.input(1)))
        return noMatch();
    const std::vector<ShapeElement> elements =
        match.draft().values[node.input(1)].elements.value_or(std::vector<ShapeElement>());
    const Shape before = match.shapeOf(node.input(0));
    const Shape after = match.shapeOf(node.output(0));
    if (after.empty() || elements.size() != after.size() || std::ranges::count(elements, ShapeElement{0}) > 0)
        return noMatch();
    Integers target;
    for (std::size_t axis = 0; axis < after.size(); ++axis) {
        const bool isKept = axis < before.size() && isSameSize(after[axis], before[axis]);
        target.push_back(after[axis].size > 0 ? after[axis].size : (isKept ? 0 : -1));
    }
    // The rest cannot be worked out if another size is zero, as a cache's length is in a decoder's first step.
    const bool mayBeEmpty = std::ranges::any_of(std::views::iota(std::size_t{0}, after.size()), [&](std::size_t axis) {
        return target[axis] == 0 && (after[axis].mayBeZero || after[axis].size == 0);
    });
    if (std::ranges::count(target, -1) > (mayBeEmpty ? 0 : 1))
        return noMatch();
    HS_TRY(checkThatSizeMayShow(match.draft().values[node.input(1)]));
    const Attributes copies =
        findAttribute(*node.proto, "allowzero") ? Attributes{{"allowzero", std::int64_t{0}}} : Attributes();
    build.replaceBy(node.output(0),
                    {"", "Reshape", {node.input(0), build.integers(target)}, {}, copies, match.idOf(node), true});
    return {};
}

/// Kernels let a Range take vectors of one, but the runtime's optimizer refuses them once folding has shown their
/// shape.
Result<> makeBoundsScalar(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    std::vector<ValueId> bounds = node.inputs;
    for (ValueId& bound : bounds)
        if (bound != none<ValueId> && build.typeOf(bound).shape != Shape())
            bound = build.reshape(bound, {}, {});
    if (bounds == node.inputs)
        return noMatch();
    build.replaceBy(node.output(0), {.op = "Range", .inputs = bounds, .like = match.idOf(node), .takesName = true});
    return {};
}

Result<> mergeDuplicate(Matcher& match, PatchBuilder& build) {
    constexpr std::size_t mostSiblings = 64;
    const Draft& draft = match.draft();
    const Node& node = match.root();
    const auto varying = std::ranges::find_if(
        node.inputs, [&](ValueId input) { return input != none<ValueId> && !draft.numbers[input]; });
    if (varying == node.inputs.end() || draft.values[node.output(0)].isGraphOutput)
        return noMatch();
    const auto placeOf = [&](NodeId id) { return std::pair(draft.histories[id].anchor, id); };
    for (const Use& use : draft.values[*varying].uses | std::views::take(mostSiblings)) {
        if (placeOf(use.node) < placeOf(match.idOf(node)) && doesTheSame(draft, node, draft.nodes[use.node])) {
            build.replace(node.output(0), draft.nodes[use.node].output(0));
            return {};
        }
    }
    return noMatch();
}

Result<> foldDequantize(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    const onnx::TensorProto* quantized = match.weight(node.input(0));
    const onnx::TensorProto* scale = match.weight(node.input(1));
    const onnx::TensorProto* zero = match.weight(node.input(2));
    if (!quantized || !match.options().dequantized.contains(elementTypeOf(*quantized)) || byteSizeOf(*quantized) == 0)
        return noMatch();
    if (!scale || (!zero && node.input(2) != none<ValueId>))
        return fail("its scale or zero point is not a constant");
    if (match.draft().values[node.output(0)].isGraphOutput)
        return fail("its result is a graph output");
    const Integers dims(quantized->dims().begin(), quantized->dims().end());
    const std::int64_t given = intAttribute(*node.proto, "axis", 1);
    const std::int64_t axis = given < 0 ? given + std::ssize(dims) : given;
    const std::uint64_t scales = elementCountOf(*scale).value_or(0);
    const bool isPerAxis =
        scale->dims_size() == 1 && axis >= 0 && std::cmp_equal(match.sizeOf(node.input(0), axis), scales);
    const ElementType type = elementTypeOf(*scale);
    if ((scales != 1 && !isPerAxis) || intAttribute(*node.proto, "block_size", 0) != 0 ||
        (zero && elementCountOf(*zero) != scales) || type != build.typeOf(node.output(0)).element)
        return fail("it has a scale for each block, or of another type than its result");
    const std::int64_t run =
        scales == 1 ? 1 : std::accumulate(dims.begin() + axis + 1, dims.end(), std::int64_t{1}, std::multiplies());
    build.replace(node.output(0), build.madeWeight(type, dims, dequantizedWeight(*quantized, *scale, zero, run), {}));
    return {};
}

} // namespace halfscope::rules
