// Nodes that change nothing, alone or together with the one before.

#include "core/rewrite/fusion/rules/rules.h"
#include <numeric>

namespace halfscope::rules {
namespace {

Integers orderOf(const Matcher& match, const Node& transpose) {
    Integers order = intsAttribute(*transpose.proto, "perm");
    if (order.empty()) {
        order.resize(match.shapeOf(transpose.input(0)).size());
        std::iota(order.rbegin(), order.rend(), 0);
    }
    Integers axes(order.size());
    std::iota(axes.begin(), axes.end(), 0);
    return std::ranges::is_permutation(order, axes) ? order : Integers();
}

bool reshapes(const Node* node) {
    return node && has(*node, Trait::Reshapes);
}

/// What was scaled to `value`, if a fusion's `factor` only undoes that. Else none.
ValueId beforeInverse(const Matcher& match, ValueId value, double factor) {
    const Node* node = match.producer(value, {"Mul", "Div"});
    const auto earlier = node && match.draft().isNew(match.idOf(match.root())) ? match.scaled(*node) : std::nullopt;
    return earlier && isOneInFloat32(earlier->second * factor) ? earlier->first : none<ValueId>;
}

/// The value that the root's output equals, or none.
ValueId findEqual(const Matcher& match) {
    const Node& node = match.root();
    const ValueId input = node.input(0);
    const Shape shape = match.shapeOf(node.output(0));
    if (isAnyOf(node, {"Identity", "Cast"}))
        return isIdle(match.draft(), node) ? input : none<ValueId>;
    if ((node.is("Dropout") && match.scalar(node.input(2)).value_or(node.inputs.size() > 2 ? 1 : 0) == 0) ||
        (node.is("Concat") && node.inputs.size() == 1))
        return input;
    if (const auto product = match.scaled(node))
        return product->second == 1 ? product->first : beforeInverse(match, product->first, product->second);
    if (node.is("Transpose"))
        return !orderOf(match, node).empty() && std::ranges::is_sorted(orderOf(match, node)) ? input : none<ValueId>;
    if (node.is("Where")) {
        const Numbers choices = match.draft().numbers[input].value_or(Numbers());
        const bool isUniform = !choices.empty() && std::ranges::count(choices, choices.front()) == std::ssize(choices);
        const ValueId chosen = isUniform ? node.input(choices.front() != 0 ? 1 : 2) : none<ValueId>;
        return chosen != none<ValueId> && isSameShape(shape, match.shapeOf(chosen)) ? chosen : none<ValueId>;
    }
    if (node.is("Slice")) {
        const std::optional<Integers> steps = node.hasInput(4) ? match.integers(node.input(4)) : Integers();
        const bool goesForward = steps && std::ranges::count(*steps, 1) == std::ssize(*steps);
        return goesForward && isSameShape(shape, match.shapeOf(input)) ? input : none<ValueId>;
    }
    if (node.is("Expand"))
        return isSameShape(shape, match.shapeOf(input)) ? input : none<ValueId>;
    constexpr int mostSteps = 32;
    const Node* step = &node;
    for (int count = 0; count < mostSteps && reshapes(step); ++count, step = match.producer(step->input(0)))
        if (isSameShape(shape, match.shapeOf(step->input(0))))
            return step->input(0);
    return none<ValueId>;
}

Result<> mergeTransposes(const Matcher& match, PatchBuilder& build, const Node& first) {
    const Integers inner = orderOf(match, first);
    Integers order = orderOf(match, match.root());
    if (order.empty() || order.size() != inner.size())
        return noMatch();
    for (std::int64_t& axis : order)
        axis = inner[axis];
    const bool cancels = std::ranges::is_sorted(order) && !match.draft().values[match.root().output(0)].isGraphOutput;
    build.replace(match.root().output(0), cancels ? first.input(0) : build.transpose(first.input(0), order));
    return {};
}

Result<> mergeReshapes(const Matcher& match, PatchBuilder& build, const Node& first) {
    const Node& node = match.root();
    const std::optional<Integers> target = match.integers(node.input(1));
    const Shape before = match.shapeOf(first.input(0));
    const Shape between = match.shapeOf(node.input(0));
    if (!target)
        return noMatch();
    // A zero copies the input's size.
    for (std::size_t axis = 0; axis < target->size(); ++axis)
        if ((*target)[axis] == 0 &&
            (axis >= std::min(before.size(), between.size()) || !isSameSize(before[axis], between[axis])))
            return noMatch();
    build.replaceBy(node.output(0), {"", "Reshape", {first.input(0), node.input(1)}, {}, {}, match.idOf(node), true});
    return {};
}

} // namespace

Result<> dropIdle(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    if (const ValueId equal = findEqual(match);
        equal != none<ValueId> && !match.draft().values[node.output(0)].isGraphOutput) {
        build.replace(node.output(0), equal);
        return {};
    }
    const Node* before = match.producer(node.input(0));
    if (node.is("Transpose") && before && before->is("Transpose"))
        return mergeTransposes(match, build, *before);
    return node.is("Reshape") && reshapes(before) ? mergeReshapes(match, build, *before) : noMatch();
}

} // namespace halfscope::rules
