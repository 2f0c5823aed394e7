// softmax(scale * Q Kᵀ + biases) V. The patch takes the heads as it finds them and gives them back so; the Transposes
// and Reshapes that this takes then cancel against the exporter's own.

#include "core/rewrite/fusion/rules/multi_head.h"
#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

/// Added to the scores.
struct Bias {
    ValueId value;
    double factor = 1;
    Shape scores; ///< Their shape at this point, before the bias.
    /// For Where: `value` is its condition, and this what stands for a masked score.
    ValueId fill = none<ValueId>;
    bool keepsIfTrue = true;

    [[nodiscard]] std::size_t rank() const { return scores.size(); }
};

struct Attention {
    ValueId query = none<ValueId>;
    ValueId keysTransposed = none<ValueId>;
    ValueId values = none<ValueId>;
    ValueId output = none<ValueId>;
    double scale = 1;
    std::vector<Bias> biases;
    bool zeroesNan = false;
};

/// How many nodes lie between the product of queries and keys and `value`. Large if it does not come from one.
int distanceToProduct(const Matcher& match, ValueId value, int stepsLeft = 8) {
    constexpr int far = 100;
    const Node* node = match.producer(
        value, {"MatMul", "Add", "Mul", "Div", "Where", "Reshape", "Cast", "Max", "Min", "Tanh", "Sub", "Clip"});
    if (!node || stepsLeft == 0)
        return far;
    if (node->is("MatMul"))
        return match.weight(node->input(1)) ? far : 0;
    int nearest = far;
    for (const ValueId input : node->inputs)
        nearest = std::min(nearest, 1 + distanceToProduct(match, input, stepsLeft - 1));
    return nearest;
}

bool keepsMatrices(const Matcher& match, const Node& reshape) {
    const Shape before = match.shapeOf(reshape.input(0));
    const Shape after = match.shapeOf(reshape.output(0));
    return before.size() > 2 && after.size() > 2 &&
           std::equal(before.end() - 2, before.end(), after.end() - 2, isSameSize);
}

/// Returns the node's input that holds the scores.
Result<ValueId> passOver(Matcher& match, const Node& node, Attention& attention) {
    match.claim(&node, "the scores");
    if (const auto scaled = match.scaled(node)) {
        attention.scale *= scaled->second;
        return scaled->first;
    }
    if (node.is("Reshape") && keepsMatrices(match, node))
        return node.input(0);
    if (!isAnyOf(node, {"Add", "Where"}))
        return fail("a {} stands between the scores and the Softmax", printable(node.op));
    const std::size_t first = node.is("Where") ? 1 : 0;
    const bool isFirst = distanceToProduct(match, node.input(first)) <= distanceToProduct(match, node.input(first + 1));
    const ValueId other = node.input(isFirst ? first + 1 : first);
    if (node.is("Where") && match.scalar(other).value_or(0) * attention.scale > -1e8)
        return fail("masked scores are not replaced by a hugely negative constant");
    const ValueId scores = node.input(isFirst ? first : first + 1);
    attention.biases.push_back(node.is("Add")
                                   ? Bias{other, attention.scale, match.shapeOf(scores)}
                                   : Bias{node.input(0), attention.scale, match.shapeOf(scores), other, isFirst});
    return scores;
}

ValueId withoutScale(const Matcher& match, ValueId value, double& scale) {
    const Node* node = match.producer(value, {"Mul", "Div"});
    const auto scaled = node ? match.scaled(*node) : std::nullopt;
    scale *= scaled ? scaled->second : 1;
    return scaled ? withoutScale(match, scaled->first, scale) : value;
}

Result<Attention> matchAttention(Matcher& match) {
    const Node& softmax = match.root();
    if (distanceToProduct(match, softmax.input(0)) > 8)
        return noMatch();
    Attention attention;
    ValueId weights = match.claim(&softmax, "the attention map")->output(0);
    // PyTorch turns the NaN of a fully masked row into zero.
    if (const Node* guard = match.reader(weights, {"Where"});
        guard && match.scalar(guard->input(1)) == 0 && match.isSame(guard->input(2), weights)) {
        const Node* test = match.producer(guard->input(0), {"IsNaN"});
        attention.zeroesNan = test && match.isSame(test->input(0), weights);
        weights = attention.zeroesNan ? match.claim(guard, "the attention map")->output(0) : weights;
    }
    if (const Node* fold = match.reader(weights, {"Reshape"});
        fold && keepsMatrices(match, *fold) && !match.reader(weights, {"MatMul"}))
        weights = match.claim(fold, "the attention map")->output(0);
    const Node* mix = match.reader(weights, {"MatMul"});
    if (const Node* next = match.reader(weights, {"Mul", "Cast", "Dropout", "Where"}); !mix && next)
        return fail("a {} stands between the Softmax and the values", next->op);
    if (!mix || !match.isSame(mix->input(0), weights))
        return noMatch();
    if (!match.isLastAxis(weights, intAttribute(*softmax.proto, "axis", match.draft().sourceOpset < 13 ? 1 : -1)))
        return fail("the Softmax is not along the last axis");

    const Node* node = match.producer(softmax.input(0));
    while (!node->is("MatMul")) {
        HS_ASSIGN(const ValueId scores, passOver(match, *node, attention));
        if (node = match.producer(scores); !node)
            return noMatch();
    }
    attention.query = withoutScale(match, match.claim(node, "the scores")->input(0), attention.scale);
    attention.keysTransposed = withoutScale(match, node->input(1), attention.scale);
    attention.values = mix->input(1);
    attention.output = mix->output(0);
    if (attention.scale <= 0 || !std::isfinite(attention.scale))
        return fail("the scores are scaled by {}", formatNumber(attention.scale));
    return attention;
}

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
        if (shape[1].size != query[1].size || (shape[0].size == 1) != (query[0].size == 1))
            return fail("keys and values are shared between heads or batch items");
    }
    return {};
}

/// The kernels add a bias to batch × heads × queries × keys, and their result has the queries' batch.
Result<> checkBias(const PatchBuilder& build, const Bias& bias, const Heads& heads) {
    const Shape shape = build.shapeOf(bias.value);
    if (bias.rank() != 3 && (bias.rank() != 4 || bias.scores[1].size != build.shapeOf(heads[0])[1].size))
        return fail("a bias is added with the heads laid out otherwise than in the product");
    const auto fits = [](const Dim& mine, const Dim& scores) {
        return scores.size != 1 || (mine.size <= 1 && mine.symbol.empty());
    };
    if (shape.size() > bias.rank() || !std::equal(shape.rbegin(), shape.rend(), bias.scores.rbegin(), fits))
        return fail("a bias is larger than the scores");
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

ValueId termOf(PatchBuilder& build, const Bias& bias, ElementType type) {
    ValueId term = bias.value;
    const ValueType typed{ValueType::Kind::Tensor, type, build.shapeOf(term)};
    if (bias.fill != none<ValueId>) {
        const ValueId zero = build.constant(type, {}, {0});
        term =
            build.add({"", "Where", {term, bias.keepsIfTrue ? zero : bias.fill, bias.keepsIfTrue ? bias.fill : zero}},
                      typed, {bias.fill});
    }
    return bias.factor == 1 ? term : build.add({"", "Mul", {term, build.constant(type, {}, {bias.factor})}}, typed);
}

/// The kernels broadcast a bias over batch and heads only. `rows` have their sequences on `axis`.
ValueId makeBias(PatchBuilder& build, const Attention& attention, const Heads& rows, std::size_t axis) {
    ValueId sum = none<ValueId>;
    for (const Bias& bias : attention.biases) {
        const ValueId term = termOf(build, bias, build.typeOf(rows[0]).element);
        sum = sum == none<ValueId>
                  ? term
                  : build.add({"", "Add", {sum, term}},
                              build.typeLike(term, broadcast(build.shapeOf(sum), build.shapeOf(term))));
    }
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
    const Dim keys = build.shapeOf(rows[1])[1];
    const bool isSquare = !attention.biases.empty() && !keys.isFixed() && isSameSize(keys, shape[2]) &&
                          surelyShareSize(match, attention.query, attention.keysTransposed, keys);
    const ValueId result = guarded(addMultiHeadAttention(match, build,
                                                         {.queries = rows[0],
                                                          .keys = rows[1],
                                                          .values = rows[2],
                                                          .bias = makeBias(build, attention, rows, 1),
                                                          .heads = shape[1].size,
                                                          .scale = attention.scale,
                                                          .hasAsManyKeysAsQueries = isSquare,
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
