#include "core/explore/item_costs.h"

#include "core/cost/estimate.h"

namespace halfscope {
namespace {

/// Shapes, axes and single factors are no parameters; quantized matrices are.
std::uint64_t parametersIn(const Value& value) {
    if (!value.constant || !value.type.shape || value.uses.empty())
        return 0;
    const std::size_t leastRank = isFloat(value.type.element) ? 1 : 2;
    return value.type.shape->size() < leastRank ? 0 : value.type.elementCount().value_or(0);
}

} // namespace

OutlineCosts gatherCosts(const Conversion& conversion, const Stage& drawn, const Outline& outline,
                         const Work& drawnWork, const Work& resultWork) {
    IdVector<ItemId, ItemCost> costs(outline.items.size());
    for (const Value& value : drawn.model->values)
        if (const std::uint64_t count = parametersIn(value); count > 0)
            costs[outline.itemOf[value.uses.front().node]].parameters += count;
    for (const NodeId node : drawn.model->nodes.ids())
        costs[outline.itemOf[node]].operations +=
            std::max(drawnWork.nodes[node].matrixOperations, drawnWork.nodes[node].otherOperations);

    const Placement& placement = *conversion.placement;
    const Machine machine;
    const Pricing pricing(placement, resultWork, machine);
    for (StepIndex step = 0; step < placement.graph.steps.size(); ++step) {
        NodeId node = placement.graph.steps[step].source;
        if (node != none<NodeId> && &drawn != conversion.result.get())
            node = conversion.result->fromSource.originOf(node).anchor;
        // An added Cast belongs to no node, so only the whole model pays for it.
        costs[node == none<NodeId> ? rootItem : outline.itemOf[node]].seconds +=
            pricing.secondsOn(isOnGpu(placement.ofStep[step].site) ? Device::Gpu : Device::Cpu, step);
    }
    for (const ItemId id : outline.items.ids() | std::views::drop(1) | std::views::reverse) {
        ItemCost& total = costs[outline.items[id].parent];
        total.parameters += costs[id].parameters;
        total.operations += costs[id].operations;
        total.seconds += costs[id].seconds;
    }
    return {std::move(costs), drawnWork.basis};
}

} // namespace halfscope
