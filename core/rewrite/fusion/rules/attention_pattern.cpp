#include "core/rewrite/fusion/rules/attention_pattern.h"

#include "core/base/text.h"
#include <cmath>
#include <set>

namespace halfscope::rules {
namespace {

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
    Bias bias{.value = other,
              .factor = attention.scale,
              .scores = match.shapeOf(scores),
              .result = match.shapeOf(node.output(0))};
    if (node.is("Where")) {
        bias.value = node.input(0);
        bias.fill = other;
        bias.keepsIfTrue = isFirst;
    }
    attention.biases.insert(attention.biases.begin(), std::move(bias));
    return scores;
}

ValueId withoutScale(const Matcher& match, ValueId value, double& scale) {
    const Node* node = match.producer(value, {"Mul", "Div"});
    const auto scaled = node ? match.scaled(*node) : std::nullopt;
    scale *= scaled ? scaled->second : 1;
    return scaled ? withoutScale(match, scaled->first, scale) : value;
}

/// Whether the shapes agree on all but their last `ignored` axes.
bool agreeBefore(const Shape& first, const Shape& second, std::ptrdiff_t ignored) {
    return first.size() == second.size() && std::ssize(first) >= ignored &&
           std::equal(first.begin(), first.end() - ignored, second.begin(), isSameSize);
}

Result<> checkShapes(const Matcher& match, const Attention& attention, ValueId weights) {
    const Shape keys = match.shapeOf(attention.keysTransposed);
    const Shape values = match.shapeOf(attention.values);
    if (keys.size() < 3 || values.size() < 3)
        return fail("queries, keys and values are not known to have three or four axes each");
    // The last product would fail if a bias had widened the keys' axis past the values'.
    const bool hasKeyForEachValue = isSameSize(keys.back(), values[values.size() - 2]);
    for (const Bias& bias : attention.biases)
        if (!agreeBefore(bias.scores, bias.result, hasKeyForEachValue ? 1 : 0))
            return fail("a bias is not known to be no larger than the scores");
    if (!agreeBefore(match.shapeOf(attention.query), keys, 2) || !agreeBefore(match.shapeOf(weights), values, 2))
        return fail("keys and values may be shared between heads or batch items");
    return {};
}

bool keepsNumbersFinite(const Matcher& match, const Node& node) {
    using enum Trait;
    const OpFamily family = infoOf(node).family;
    if (node.is("Div"))
        return match.scaled(node).has_value();
    return hasAny(node, {Adds, Multiplies, Selects, GivesStatistics, Fused}) ||
           sensitivityOf(node) == Sensitivity::Periodic || node.op == "RotaryEmbedding" ||
           isAnyOf(node, {"Neg", "Constant", "ConstantOfShape", "Range"}) || family == OpFamily::Movement ||
           family == OpFamily::Activation || family == OpFamily::Product || family == OpFamily::Convolution;
}

/// The float values from which `value` is made, the nearest first, up to `most`. The walk ends at those in `ends`.
std::set<ValueId> ancestorsOf(const Draft& draft, ValueId value, const std::set<ValueId>& ends, std::size_t most) {
    std::set<ValueId> found;
    for (std::deque<ValueId> open{value}; !open.empty() && found.size() < most; open.pop_front()) {
        const Value& next = draft.values[open.front()];
        if (isFloat(next.type.element) && !ends.contains(open.front()) && found.insert(open.front()).second &&
            next.producer != none<NodeId>)
            std::ranges::copy(present(draft.nodes[next.producer].inputs), std::back_inserter(open));
    }
    return found;
}

/// A Where drops the NaN of a masked key, and an addition does not. That makes no difference where the NaN is in the
/// values as well.
Result<> checkMaskedKeys(const Matcher& match, const Attention& attention) {
    constexpr std::size_t mostValues = 128;
    if (std::ranges::all_of(attention.biases, [](const Bias& bias) { return bias.fill == none<ValueId>; }))
        return {};
    const Draft& draft = match.draft();
    const std::set<ValueId> shared = ancestorsOf(draft, attention.values, {}, mostValues);
    const std::set<ValueId> own = ancestorsOf(draft, attention.keysTransposed, shared, mostValues);
    for (const ValueId value : own) {
        const NodeId producer = draft.values[value].producer;
        if (producer != none<NodeId> && !draft.numbers[value] && !keepsNumbersFinite(match, draft.nodes[producer]))
            return fail("a Where masks the scores, and {} may put NaN into a masked key", draft.nodes[producer].id);
    }
    if (own.size() == mostValues)
        return fail("a Where masks the scores, and the keys are not known to be free of NaN");
    return {};
}

} // namespace

bool keepsMatrices(const Matcher& match, const Node& reshape) {
    const Shape before = match.shapeOf(reshape.input(0));
    const Shape after = match.shapeOf(reshape.output(0));
    return before.size() > 2 && after.size() > 2 &&
           std::equal(before.end() - 2, before.end(), after.end() - 2, isSameSize);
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
    if (!match.isLastAxis(softmax.input(0),
                          intAttribute(*softmax.proto, "axis", match.draft().sourceOpset < 13 ? 1 : -1)))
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
    HS_TRY(checkShapes(match, attention, weights));
    HS_TRY(checkMaskedKeys(match, attention));
    return attention;
}

} // namespace halfscope::rules
