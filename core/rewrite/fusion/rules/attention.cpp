// softmax(scale * Q Kᵀ + biases) V. The patch takes the heads as it finds them and gives them back so; the Transposes
// and Reshapes that this takes then cancel against the exporter's own.

#include "core/rewrite/fusion/opset_upgrade.h"
#include "core/rewrite/fusion/rules/attention_pattern.h"
#include "core/rewrite/fusion/rules/decoder_heads.h"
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

/// The length of a sequence, and the axes whose sizes add up to it.
struct Length {
    Dim size;
    std::vector<std::pair<ValueId, std::size_t>> parts;
};

Length lengthOf(const PatchBuilder& build, ValueId value, std::size_t axis) {
    return {.size = build.shapeOf(value)[axis], .parts = {{value, axis}}};
}

ValueId measure(PatchBuilder& build, const Length& length) {
    ValueId sum = none<ValueId>;
    for (const auto& [value, axis] : length.parts) {
        const ValueId part = build.sizeOf(value, axis);
        sum = sum == none<ValueId> ? part : build.add({"", "Add", {sum, part}}, build.typeOf(part));
    }
    return sum;
}

/// The kernels broadcast a bias over batch and heads only.
ValueId makeBias(PatchBuilder& build, const Attention& attention, const Length& queries, const Length& keys) {
    ValueId sum = none<ValueId>;
    for (const Bias& bias : attention.biases)
        sum = accumulate(build, sum, bias, build.typeOf(attention.output).element);
    if (sum == none<ValueId>)
        return sum;
    const ValueId whole = sum;
    if (const Shape shape = build.shapeOf(sum); attention.biases.front().rank() == 3 && shape.size() == 3)
        sum = build.transpose(build.reshape(sum, {0, 0, 1, -1}, {shape[0], shape[1], Dim{1}, shape[2]}), {0, 2, 1, 3});
    const Shape square{Dim{1}, Dim{1}, queries.size, keys.size};
    const Shape shape = build.shapeOf(sum);
    if (shape.size() == 4 && isSameSize(shape[2], square[2]) && isSameSize(shape[3], square[3]))
        return sum;
    const ValueId sizes = build.concatenate({build.integers({1, 1}), measure(build, queries), measure(build, keys)});
    return build.add({"", "Expand", {sum, sizes}}, build.typeLike(sum, broadcast(square, shape)), {whole});
}

ValueId guarded(PatchBuilder& build, const Attention& attention, ValueId result) {
    if (!attention.zeroesNan)
        return result;
    const ValueId isNan =
        build.add({"", "IsNaN", {result}}, {ValueType::Kind::Tensor, ElementType::Bool, build.shapeOf(result)});
    return build.add({"", "Where", {isNan, build.constant(build.typeOf(result).element, {}, {0}), result}},
                     build.typeOf(result), {attention.output});
}

/// From batch × heads × sequence × size to batch × sequence × channels.
ValueId joinHeads(PatchBuilder& build, ValueId heads) {
    const Shape split = build.shapeOf(heads);
    const std::int64_t width = split[1].size * split[3].size;
    return build.reshape(build.transpose(heads, {0, 2, 1, 3}), {0, 0, width}, {split[0], split[2], Dim{width}});
}

/// And back, to `shape`.
ValueId splitHeads(PatchBuilder& build, ValueId rows, const Shape& shape) {
    return build.transpose(
        build.reshape(rows, {0, 0, shape[1].size, shape[3].size}, {shape[0], shape[2], shape[1], shape[3]}),
        {0, 2, 1, 3});
}

/// Returns the heads' results, laid out like `heads`.
ValueId attend(const Matcher& match, PatchBuilder& build, Attention attention, const Heads& heads) {
    Shape shape = build.shapeOf(heads[0]);
    shape[3] = build.shapeOf(heads[2])[3];
    if (match.wantsStandardOps()) {
        const ValueId bias = makeBias(build, attention, lengthOf(build, heads[0], 2), lengthOf(build, heads[1], 2));
        build.requireOpset(attentionOpset);
        const Patch::NewNode node{.op = "Attention",
                                  .inputs = {heads[0], heads[1], heads[2], bias},
                                  .attributes = {{"scale", static_cast<float>(attention.scale)}}};
        return guarded(build, attention, build.add(node, build.typeLike(heads[0], shape), {attention.output}));
    }
    MultiHead node{.queries = joinHeads(build, heads[0]),
                   .keys = joinHeads(build, heads[1]),
                   .values = joinHeads(build, heads[2]),
                   .heads = shape[1].size,
                   .scale = attention.scale,
                   .source = attention.output};
    if (match.options().rules.contains("masks"))
        node.padding = takePadding(match, attention, shape[0], build.shapeOf(heads[1])[2]);
    if (node.padding && attention.biases.empty() && match.options().maskFloor)
        attention.zeroesNan = false;
    node.bias = makeBias(build, attention, lengthOf(build, node.queries, 1), lengthOf(build, node.keys, 1));
    return splitHeads(build, guarded(build, attention, addMultiHeadAttention(match, build, node)), shape);
}

void attendInDecoder(const Matcher& match, PatchBuilder& build, const Attention& attention, const KeysAndValues& from) {
    const Shape shape = match.shapeOf(attention.output);
    Patch::NewNode node{.op = "Attention",
                        .inputs = {attention.query, from.keys.fresh, from.values.fresh},
                        .attributes = {{"scale", static_cast<float>(attention.scale)}}};
    // Heads that were split off just now go in as they were before. Those that the caller feeds stay split.
    const bool takesRows = match.producer(from.values.fresh, {"Transpose"}) != nullptr;
    if (takesRows) {
        for (ValueId& input : node.inputs)
            input = joinHeads(build, input);
        node.attributes.emplace_back("q_num_heads", shape[1].size);
        node.attributes.emplace_back("kv_num_heads", match.sizeOf(from.keys.all, 1));
    }
    const std::size_t axis = takesRows ? 1 : 2;
    Length keys = lengthOf(build, node.inputs[1], axis);
    keys.size = match.shapeOf(from.keys.all)[2];
    if (from.hasCache())
        keys.parts.emplace_back(from.keys.past, 2);
    node.inputs.push_back(makeBias(build, attention, lengthOf(build, node.inputs[0], axis), keys));
    if (from.hasCache()) {
        for (const DecoderHeads& heads : {from.keys, from.values}) {
            node.inputs.push_back(heads.past);
            build.replace(heads.all, node.outputs.emplace_back(build.value(build.typeOf(heads.all))));
        }
    }
    build.requireOpset(attentionOpset);
    const ValueType type = build.typeOf(node.inputs[0]);
    const ValueId result = guarded(build, attention, build.add(node, type, {attention.output}));
    build.replace(attention.output, takesRows ? splitHeads(build, result, shape) : result);
}

/// Whether the attention can make the new cache, with nothing that reads it left standing before.
bool canTakeCache(const Matcher& match, const Attention& attention, const KeysAndValues& from) {
    const Draft& draft = match.draft();
    PatchBuilder trial(draft);
    attendInDecoder(match, trial, attention, from);
    const std::vector<NodeId> stranded = draft.strandedBy(trial.patch());
    const NodeId place = draft.histories[draft.values[attention.output].producer].anchor;
    const auto isOutOfTheWay = [&](const Use& use) {
        return std::ranges::binary_search(stranded, use.node) || draft.histories[use.node].anchor > place;
    };
    return std::ranges::all_of(draft.values[from.keys.all].uses, isOutOfTheWay) &&
           std::ranges::all_of(draft.values[from.values.all].uses, isOutOfTheWay);
}

} // namespace

Result<> fuseDecoderAttention(Matcher& match, PatchBuilder& build) {
    // What stands in the way of any attention is for the plain rule to tell.
    const Result<Attention> attention = matchAttention(match);
    if (!attention)
        return noMatch();
    std::optional<KeysAndValues> from = findDecoderHeads(match, attention->keysTransposed, attention->values);
    const Shape shape = match.shapeOf(attention->output);
    const auto isByHead = [&](const Bias& bias) { return bias.rank() == 4 && bias.scores[1].size == shape[1].size; };
    if (!from || shape.size() != 4 || !match.haveSameShape(attention->query, attention->output) || shape[1].size <= 0 ||
        shape[3].size <= 0 || !isSameSize(shape[0], match.shapeOf(attention->values)[0]) ||
        shape[1].size != match.sizeOf(attention->values, 1) || !std::ranges::all_of(attention->biases, isByHead))
        return noMatch();
    if (!match.draft().takesDecoderAttention && !match.target().attendsWithCache)
        return fail("ONNX Runtime {} cannot run it on {}", match.target().release.name, match.target().title);
    if (!match.draft().takesDecoderAttention)
        return fail("it takes opset {}, where another node would lose its kernel or its meaning", attentionOpset);
    if (from->hasCache() && !canTakeCache(match, *attention, *from))
        from = from->withoutCache();
    attendInDecoder(match, build, *attention, *from);
    return {};
}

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
