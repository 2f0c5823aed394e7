#include "core/base/cheapest_split.h"
#include "core/model/protos.h"
#include "core/precision/plan_stages.h"

namespace halfscope {
namespace {

using Item = CheapestSplit::Item;

/// No Cast is worth keeping a larger weight in float32.
constexpr std::uint64_t largestWidenedWeight = std::uint64_t{1} << 16;

Item sideOf(Precision precision) {
    return precision == Precision::Full ? CheapestSplit::left : CheapestSplit::right;
}

bool isFree(const Plan& plan, NodeId id) {
    const auto isPlain = [&](ValueId each) {
        const Value& value = plan.model().values[each];
        return value.type.isTensor() && (!value.constant || byteSizeOf(*value.constant) <= largestWidenedWeight);
    };
    return isFlexible(plan, id) && std::ranges::all_of(present(plan.model().nodes[id].inputs), isPlain);
}

/// Whoever makes or reads each value. It needs a Cast unless they all have one precision.
struct Handlers {
    IdVector<ValueId, std::array<bool, 2>> hasFixedOnSide;
    std::map<ValueId, std::vector<Item>> free;
};

Handlers findHandlers(const Plan& plan, const IdVector<NodeId, Item>& items) {
    const Model& model = plan.model();
    Handlers handlers{IdVector<ValueId, std::array<bool, 2>>(model.values.size())};
    const auto add = [&](ValueId value, Precision precision, Item free) {
        const ValueId origin = plan.values[value].origin;
        if (precision == Precision::Other || model.values[origin].constant)
            return;
        if (free > CheapestSplit::right && precision == Precision::Half)
            handlers.free[origin].push_back(free);
        else
            handlers.hasFixedOnSide[origin][sideOf(precision)] = true;
    };
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        for (std::size_t slot = 0; slot < node.inputs.size() && !plan.nodes[id].isRemoved(); ++slot)
            if (node.inputs[slot] != none<ValueId>)
                add(node.inputs[slot], plan.wanted(id, slot), items[id]);
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
            const ValueId output = node.outputs[slot];
            const bool narrows =
                plan.nodes[id].precision == Precision::Half && plan.support->follows(id, Side::Output, slot);
            if (output != none<ValueId> && plan.values[output].origin == output)
                add(output, narrows ? Precision::Half : plan.inSource(output), items[id]);
        }
    }
    for (const GraphId graph : model.graphs.ids())
        for (const auto* ends : {&model.graphs[graph].inputs, &model.graphs[graph].outputs})
            for (const ValueId end : *ends)
                add(end, plan.atBoundary(graph, end), CheapestSplit::left);
    return handlers;
}

} // namespace

void saveCasts(Plan& plan) {
    const Model& model = plan.model();
    CheapestSplit split;
    IdVector<NodeId, Item> items(model.nodes.size(), CheapestSplit::right);
    for (const NodeId id : model.nodes.ids())
        if (isFree(plan, id))
            items[id] = split.add();
    Handlers handlers = findHandlers(plan, items);
    for (auto& [value, tied] : handlers.free) {
        for (const Item side : {CheapestSplit::left, CheapestSplit::right})
            if (handlers.hasFixedOnSide[value][side])
                tied.push_back(side);
        split.tie(tied, 1);
    }
    const std::vector<bool> isFull = split.solve();
    for (const NodeId id : model.nodes.ids())
        if (isFull[items[id]])
            plan.nodes[id] = {Precision::Full, Cause::SavesCasts};
}

} // namespace halfscope
