#include "core/risk/skip_norms.h"

#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

const Node* producerOf(const Model& model, ValueId value) {
    return value == none<ValueId> || model.values[value].producer == none<NodeId>
               ? nullptr
               : &model.nodes[model.values[value].producer];
}

} // namespace

NodeId addFusedInto(const Model& model, const Node& norm) {
    const Node* mean = norm.is("Sub") ? producerOf(model, norm.input(1)) : nullptr;
    if (!norm.is("LayerNormalization") && (!mean || !mean->is("ReduceMean") || mean->input(0) != norm.input(0)))
        return none<NodeId>;
    // Shape readers may be folded away first, and so are the nodes that change nothing.
    const auto isInside = [&](const Use& use) {
        const Node& reader = model.nodes[use.node];
        return &reader == &norm || &reader == mean || readsOnlyShape(reader);
    };
    ValueId sum = norm.input(0);
    const Node* add = producerOf(model, sum);
    if (!add || !std::ranges::all_of(model.values[sum].uses, isInside))
        return none<NodeId>;
    while (add && (isAnyOf(*add, {"Identity", "Dropout"}) || isIdleCast(model, *add))) {
        sum = add->input(0);
        add = producerOf(model, sum);
    }
    if (!add || !add->is("Add") || model.values[sum].isGraphOutput)
        return none<NodeId>;
    const auto mayHaveThreeAxes = [&](ValueId value) {
        const std::optional<Shape>& shape = model.values[value].type.shape;
        return !shape || shape->size() == 3;
    };
    return std::ranges::all_of(present(add->inputs), mayHaveThreeAxes) ? model.values[sum].producer : none<NodeId>;
}

} // namespace halfscope
