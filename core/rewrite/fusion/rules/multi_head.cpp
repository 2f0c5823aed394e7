// ONNX Runtime picks one of several CUDA kernels for a MultiHeadAttention by card, type and lengths. Two have faults.

#include "core/rewrite/fusion/rules/multi_head.h"

#include "core/rewrite/fusion/rules/rules.h"
#include <cmath>

namespace halfscope::rules {
namespace {

/// With a bias, the memory-efficient kernel is picked if the queries come in such groups. It then throws unless the
/// keys come in theirs.
constexpr std::int64_t queryGroup = 8;
constexpr std::int64_t keyGroup = 4;

ValueType integerVector() {
    return {ValueType::Kind::Tensor, ElementType::Int64, fixedShape({1})};
}

bool mayNeedExtraQuery(const PatchBuilder& build, const MultiHead& attention) {
    const Dim queries = build.shapeOf(attention.queries)[1];
    const Dim keys = build.shapeOf(attention.keys)[1];
    if (attention.bias == none<ValueId> || attention.padding || isSameSize(queries, keys))
        return false;
    return (!queries.isFixed() || queries.size % queryGroup == 0) && (!keys.isFixed() || keys.size % keyGroup != 0);
}

/// The entry of `table` at the remainder that an axis's size leaves by the table's length.
ValueId byRemainder(PatchBuilder& build, ValueId input, std::size_t axis, const Integers& table) {
    const ValueId remainder =
        build.add({"", "Mod", {build.sizeOf(input, axis), build.integers({std::ssize(table)})}}, integerVector());
    return build.add({"", "Gather", {build.integers(table), remainder}}, integerVector());
}

/// 1 at the lengths where the kernel would throw, and else 0. It looks at the bias alone, which layers often share.
/// None if that is 1 on every run.
ValueId countExtraQueries(PatchBuilder& build, ValueId bias) {
    const Shape shape = build.shapeOf(bias);
    Integers ifWhole(queryGroup, 0);
    Integers ifRagged(keyGroup, 1);
    ifWhole.front() = 1;
    ifRagged.front() = 0;
    const ValueId forQueries = shape[2].isFixed() ? none<ValueId> : byRemainder(build, bias, 2, ifWhole);
    const ValueId forKeys = shape[3].isFixed() ? none<ValueId> : byRemainder(build, bias, 3, ifRagged);
    if (forQueries == none<ValueId> || forKeys == none<ValueId>)
        return forQueries == none<ValueId> ? forKeys : forQueries;
    return build.add({"", "Mul", {forQueries, forKeys}}, integerVector());
}

/// Adds zeros after the last row, as many rows as `count` says, or one if that is none.
ValueId addRows(PatchBuilder& build, ValueId input, ValueId count) {
    Shape shape = build.shapeOf(input);
    shape[shape.size() - 2] = Dim();
    Integers amounts(2 * shape.size() - 2, 0);
    ValueId pads = none<ValueId>;
    if (count == none<ValueId>) {
        amounts.insert(amounts.end(), {1, 0});
        pads = build.integers(amounts);
    } else {
        pads = build.concatenate({build.integers(amounts), count, build.integers({0})});
    }
    return build.add({"", "Pad", {input, pads}}, build.typeLike(input, shape), build.sourcesOf(input));
}

/// The kernel for cross-attention with no bias ignores `scale`, and uses the default. The queries take the rest.
void useDefaultScale(PatchBuilder& build, MultiHead& attention) {
    const ValueType type = build.typeOf(attention.queries);
    const std::int64_t headSize = build.shapeOf(attention.queries)[2].size / attention.heads;
    const double usual = 1 / std::sqrt(static_cast<double>(headSize));
    const double rest = std::exchange(attention.scale, usual) / usual;
    if (!isOneInFloat32(rest))
        attention.queries = build.add({"", "Mul", {attention.queries, build.constant(type.element, {}, {rest})}}, type);
}

ValueId addNode(PatchBuilder& build, const MultiHead& attention) {
    Shape shape = build.shapeOf(attention.queries);
    shape[2] = build.shapeOf(attention.values)[2];
    Attributes attributes{{"scale", static_cast<float>(attention.scale)}, {"num_heads", attention.heads}};
    ValueId keeps = none<ValueId>;
    if (attention.padding) {
        keeps = attention.padding->keeps;
        if (const ElementType wanted = ElementType::Int32; build.typeOf(keeps).element != wanted)
            keeps =
                build.add({.op = "Cast", .inputs = {keeps}, .attributes = {{"to", static_cast<std::int64_t>(wanted)}}},
                          {ValueType::Kind::Tensor, wanted, build.shapeOf(keeps)});
        attributes.emplace_back("mask_filter_value", attention.padding->hiddenScore);
    }
    return build.add(
        {.domain = microsoftDomain,
         .op = "MultiHeadAttention",
         .inputs = {attention.queries, attention.keys, attention.values, none<ValueId>, keeps, attention.bias},
         .attributes = attributes},
        build.typeLike(attention.queries, shape), {attention.source});
}

} // namespace

ValueId addMultiHeadAttention(const Matcher& match, PatchBuilder& build, MultiHead attention) {
    if (attention.bias == none<ValueId> && !attention.padding)
        useDefaultScale(build, attention);
    if (!match.target().needsAlignedBias || !mayNeedExtraQuery(build, attention))
        return addNode(build, attention);

    // One more query sends the provider to the kernel that it takes for any odd count. No other row depends on it.
    Shape shape = build.shapeOf(attention.queries);
    shape[2] = build.shapeOf(attention.values)[2];
    const ValueId length = build.sizeOf(attention.bias, 2);
    const ValueId extra = countExtraQueries(build, attention.bias);
    attention.queries = addRows(build, attention.queries, extra);
    attention.bias = addRows(build, attention.bias, extra);
    const ValueId padded = addNode(build, attention);
    return build.add({"", "Slice", {padded, build.integers({0}), length, build.integers({1})}},
                     build.typeLike(padded, shape), {attention.source});
}

} // namespace halfscope::rules
