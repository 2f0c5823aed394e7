#include "core/hierarchy/roles.h"

#include "core/ops/op_traits.h"

#include <functional>

namespace halfscope {
namespace {

using NodeTest = std::function<bool(const Node&)>;

/// The searches stay near, since a role shows within a few steps.
constexpr std::size_t mostSearched = 96;

void addNear(std::vector<ValueId>& found, ValueId value) {
    if (found.size() < mostSearched && std::ranges::count(found, value) == 0)
        found.push_back(value);
}

/// Whether the value flows into a node that `isGoal`, through nodes that `isPassed`.
bool flowsInto(const Model& model, ValueId start, const NodeTest& isPassed, const NodeTest& isGoal) {
    constexpr std::size_t mostUses = 4;
    std::vector<ValueId> found{start};
    for (std::size_t next = 0; next < found.size(); ++next) {
        for (const Use& use : model.values[found[next]].uses | std::views::take(next == 0 ? mostUses : mostSearched)) {
            const Node& node = model.nodes[use.node];
            if (isGoal(node))
                return true;
            if (isPassed(node))
                for (const ValueId output : present(node.outputs))
                    addNear(found, output);
        }
    }
    return false;
}

/// The value, and the floats that it is made of by nodes that `isPassed`.
std::vector<ValueId> madeOf(const Model& model, ValueId start, const NodeTest& isPassed) {
    std::vector<ValueId> found{start};
    for (std::size_t next = 0; next < found.size(); ++next) {
        const NodeId producer = model.values[found[next]].producer;
        if (producer == none<NodeId> || !isPassed(model.nodes[producer]))
            continue;
        for (const ValueId input : present(model.nodes[producer].inputs))
            if (isFloat(model.values[input].type.element))
                addNear(found, input);
    }
    return found;
}

bool isMadeBy(const Model& model, std::span<const ValueId> values, const NodeTest& isGoal) {
    return std::ranges::any_of(values, [&](ValueId value) {
        return model.values[value].producer != none<NodeId> && isGoal(model.nodes[model.values[value].producer]);
    });
}

bool rearranges(const Node& node) {
    return hasAny(node, {Trait::MovesData, Trait::Casts, Trait::Scatters});
}

bool rearrangesOrScales(const Node& node) {
    return rearranges(node) || isAnyOf(node, {"Mul", "Div", "Neg"});
}

bool rearrangesOrAdds(const Node& node) {
    return rearranges(node) || hasAny(node, {Trait::Adds, Trait::Selects}) || node.is("Where");
}

} // namespace

std::string roleOf(const Model& model, ValueId value) {
    if (model.values[value].type.element == ElementType::Bool)
        return "mask";
    const auto isWave = [](const Node& node) { return isAnyOf(node, {"Sin", "Cos"}); };
    const auto rotates = [](const Node& node) { return node.is("Mul") || node.op == "RotaryEmbedding"; };
    if (isMadeBy(model, madeOf(model, value, rearrangesOrScales), isWave) &&
        flowsInto(model, value, rearranges, rotates))
        return "rotary";
    const auto weighs = [](const Node& node) { return hasAny(node, {Trait::TakesMask, Trait::Attends}); };
    const auto multiplies = [](const Node& node) { return has(node, Trait::MultipliesMatrices); };
    if (flowsInto(model, value, rearranges, multiplies) || !flowsInto(model, value, rearrangesOrAdds, weighs))
        return "";
    const auto readsTable = [&](const Node& node) {
        return node.is("Gather") && node.hasInput(0) && model.values[node.input(0)].constant != nullptr;
    };
    return isMadeBy(model, madeOf(model, value, rearrangesOrAdds), readsTable) ? "position bias" : "mask";
}

bool holdsKeysOrValues(const Model& model, ValueId value) {
    const ValueType& type = model.values[value].type;
    if (!isFloat(type.element) || (type.shape && type.shape->size() < 3))
        return false;
    const auto isWeight = [&](ValueId input) {
        return std::ranges::any_of(madeOf(model, input, rearranges),
                                   [&](ValueId part) { return model.values[part].constant != nullptr; });
    };
    const auto attends = [&](const Node& node) {
        return has(node, Trait::Attends) || (node.is("MatMul") && node.hasInput(1) && !isWeight(node.input(1)));
    };
    const std::vector<ValueId> parts = madeOf(model, value, rearranges);
    const NodeId producer = model.values[value].producer;
    if (producer != none<NodeId> && has(model.nodes[producer], Trait::Attends))
        return model.nodes[producer].output(0) != value;
    return std::ranges::any_of(parts,
                               [&](ValueId part) { return flowsInto(model, part, rearrangesOrScales, attends); });
}

} // namespace halfscope
