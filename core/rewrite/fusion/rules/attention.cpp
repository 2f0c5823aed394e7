// softmax(scale * Q Kᵀ + biases) V. The patch takes the heads as it finds them and gives them back so; the Transposes
// and Reshapes that this takes then cancel against the exporter's own.

#include "core/rewrite/fusion/rules/attention_pattern.h"
#include "core/rewrite/fusion/rules/multi_head.h"
#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

/// Queries, keys and values, each as batch × heads × sequence × size.
using Heads = std::array<ValueId, 3>;

/// The four axes that a Reshape folded into three, or none.
ValueId unfolded(const Matcher& match, ValueId value) {
    const Node* fold = match.producer(value, {"Reshape"});
    return fold && keepsMatrices(match, *fold) && match.shapeOf(fold->input(0)).size() == 4 &&
                   match.shapeOf(value).size() == 3
               ? fold->input(0)
               : none<ValueId>;
}

/// The keys, where they were transposed with batch and heads folded into one axis.
ValueId keysBeforeFolding(const Matcher& match, ValueId transposed) {
    const Node* back = match.producer(transposed, {"Reshape"});
    const Node* swap = match.producer(back && keepsMatrices(match, *back) ? back->input(0) : transposed, {"Transpose"});
    return swap && intsAttribute(*swap->proto, "perm") == Integers{0, 2, 1} ? unfolded(match, swap->input(0))
                                                                            : none<ValueId>;
}

Result<Heads> findHeads(const Matcher& match, PatchBuilder& build, const Attention& attention) {
    const std::size_t rank = match.shapeOf(attention.output).size();
    const auto hasRank = [&](ValueId value) { return match.shapeOf(value).size() == rank; };
    if ((rank != 3 && rank != 4) || !hasRank(attention.query) || !hasRank(attention.keysTransposed) ||
        !hasRank(attention.values))
        return fail("queries, keys and values are not known to have three or four axes each");
    const auto isBiasedAt = [&](std::size_t axes) {
        return std::ranges::count(attention.biases, axes, &Bias::rank) > 0;
    };
    const ValueId keys = keysBeforeFolding(match, attention.keysTransposed);
    if (rank == 4 && !isBiasedAt(3))
        return Heads{attention.query,
                     keys == none<ValueId> ? build.transpose(attention.keysTransposed, {0, 1, 3, 2}) : keys,
                     attention.values};
    if (const Heads heads{unfolded(match, attention.query), keys, unfolded(match, attention.values)};
        std::ranges::count(heads, none<ValueId>) == 0 && !isBiasedAt(3))
        return heads;
    if (rank == 4 || isBiasedAt(4))
        return fail("a bias is added with the heads laid out otherwise than in the product");
    // Each matrix is then a batch item with one head.
    Heads heads{attention.query, build.transpose(attention.keysTransposed, {0, 2, 1}), attention.values};
    for (ValueId& each : heads) {
        const Shape shape = build.shapeOf(each);
        each =
            build.transpose(build.reshape(each, {0, 0, 1, -1}, {shape[0], shape[1], Dim{1}, shape[2]}), {0, 2, 1, 3});
    }
    return heads;
}

Result<> checkHeads(const PatchBuilder& build, const Heads& heads) {
    const Shape query = build.shapeOf(heads[0]);
    for (const ValueId each : heads) {
        const Shape shape = build.shapeOf(each);
        if (shape[1].size <= 0 || shape[3].size <= 0)
            return fail("the number or the size of the heads is not fixed");
        if (shape[1].size != query[1].size || !isSameSize(shape[0], query[0]))
            return fail("keys and values may be shared between heads or batch items");
    }
    return {};
}

/// The kernels add a bias to batch × heads × queries × keys.
Result<> checkBias(const PatchBuilder& build, const Bias& bias, const Heads& heads) {
    if (bias.rank() != 3 && (bias.rank() != 4 || bias.scores[1].size != build.shapeOf(heads[0])[1].size))
        return fail("a bias is added with the heads laid out otherwise than in the product");
    return {};
}

Shape broadcast(Shape first, Shape second) {
    if (first.size() < second.size())
        std::swap(first, second);
    for (auto mine = first.rbegin(), other = second.rbegin(); other != second.rend(); ++mine, ++other)
        if (other->size != 1 && !isSameSize(*mine, *other))
            *mine = mine->size == 1 ? *other : Dim();
    return first;
}

/// What has been added to the scores once `bias` has followed `sum`, which may be none.
ValueId accumulate(PatchBuilder& build, ValueId sum, const Bias& bias, ElementType type) {
    const auto typeOf = [&](std::initializer_list<ValueId> operands) {
        Shape shape;
        for (const ValueId operand : operands)
            shape = broadcast(shape, build.shapeOf(operand));
        return ValueType{ValueType::Kind::Tensor, type, shape};
    };
    const bool masks = bias.fill != none<ValueId>;
    ValueId term = masks ? bias.fill : bias.value;
    if (bias.factor != 1)
        term = build.add({"", "Mul", {term, build.constant(type, {}, {bias.factor})}}, typeOf({term}));
    if (!masks)
        return sum == none<ValueId> ? term : build.add({"", "Add", {sum, term}}, typeOf({sum, term}));

    // A masked score loses what was added to it before.
    std::vector<ValueId> sources;
    if (sum == none<ValueId>) {
        sum = build.constant(type, {}, {0});
        sources = {term};
    }
    return build.add({"", "Where", {bias.value, bias.keepsIfTrue ? sum : term, bias.keepsIfTrue ? term : sum}},
                     typeOf({bias.value, sum, term}), sources);
}

/// The kernels broadcast a bias over batch and heads only. `rows` have their sequences on `axis`.
ValueId makeBias(PatchBuilder& build, const Attention& attention, const Heads& rows, std::size_t axis) {
    ValueId sum = none<ValueId>;
    for (const Bias& bias : attention.biases)
        sum = accumulate(build, sum, bias, build.typeOf(rows[0]).element);
    if (sum == none<ValueId>)
        return sum;
    const ValueId whole = sum;
    if (const Shape shape = build.shapeOf(sum); attention.biases.front().rank() == 3 && shape.size() == 3)
        sum = build.transpose(build.reshape(sum, {0, 0, 1, -1}, {shape[0], shape[1], Dim{1}, shape[2]}), {0, 2, 1, 3});
    const Shape square{Dim{1}, Dim{1}, build.shapeOf(rows[0])[axis], build.shapeOf(rows[1])[axis]};
    const Shape shape = build.shapeOf(sum);
    if (shape.size() == 4 && isSameSize(shape[2], square[2]) && isSameSize(shape[3], square[3]))
        return sum;
    const ValueId sizes =
        build.concatenate({build.integers({1, 1}), build.sizeOf(rows[0], axis), build.sizeOf(rows[1], axis)});
    return build.add({"", "Expand", {sum, sizes}}, build.typeLike(sum, broadcast(square, shape)), {whole});
}

/// Returns the heads' results, laid out like `heads`.
ValueId attend(const Matcher& match, PatchBuilder& build, const Attention& attention, const Heads& heads) {
    Shape shape = build.shapeOf(heads[0]);
    shape[3] = build.shapeOf(heads[2])[3];
    const auto guarded = [&](ValueId result) {
        if (!attention.zeroesNan)
            return result;
        const ValueId isNan =
            build.add({"", "IsNaN", {result}}, {ValueType::Kind::Tensor, ElementType::Bool, build.shapeOf(result)});
        return build.add({"", "Where", {isNan, build.constant(build.typeOf(result).element, {}, {0}), result}},
                         build.typeOf(result), {attention.output});
    };
    if (match.wantsStandardOps()) {
        const Attributes attributes{{"scale", static_cast<float>(attention.scale)}};
        build.requireOpset(23);
        return guarded(build.add(
            {"", "Attention", {heads[0], heads[1], heads[2], makeBias(build, attention, heads, 2)}, {}, attributes},
            build.typeLike(heads[0], shape), {attention.output}));
    }
    Heads rows = heads;
    for (ValueId& each : rows) {
        const Shape split = build.shapeOf(each);
        const std::int64_t width = split[1].size * split[3].size;
        each = build.reshape(build.transpose(each, {0, 2, 1, 3}), {0, 0, width}, {split[0], split[2], Dim{width}});
    }
    const ValueId result = guarded(addMultiHeadAttention(match, build,
                                                         {.queries = rows[0],
                                                          .keys = rows[1],
                                                          .values = rows[2],
                                                          .bias = makeBias(build, attention, rows, 1),
                                                          .heads = shape[1].size,
                                                          .scale = attention.scale,
                                                          .source = attention.output}));
    return build.transpose(
        build.reshape(result, {0, 0, shape[1].size, shape[3].size}, {shape[0], shape[2], shape[1], shape[3]}),
        {0, 2, 1, 3});
}

} // namespace

Result<> fuseAttention(Matcher& match, PatchBuilder& build) {
    HS_ASSIGN(const Attention attention, matchAttention(match));
    HS_ASSIGN(const Heads heads, findHeads(match, build, attention));
    HS_TRY(checkHeads(build, heads));
    for (const Bias& bias : attention.biases)
        HS_TRY(checkBias(build, bias, heads));
    ValueId result = attend(match, build, attention, heads);
    if (const Shape shape = match.shapeOf(attention.output); shape.size() == 3 && build.shapeOf(result)[1].size == 1) {
        result = build.reshape(build.transpose(result, {0, 2, 1, 3}), {0, 0, shape[2].size}, shape);
    } else if (shape.size() == 3) {
        const ValueId sizes = build.concatenate(
            {build.integers({-1}), build.sizeOf(attention.query, 1), build.integers({shape[2].size})});
        result = build.add({"", "Reshape", {result, sizes}}, build.typeOf(attention.output));
    }
    build.replace(attention.output, result);
    return {};
}

} // namespace halfscope::rules
