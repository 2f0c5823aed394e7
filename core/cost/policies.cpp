#include "core/cost/policies.h"

#include "core/base/cheapest_split.h"

namespace halfscope {

namespace {

using Item = CheapestSplit::Item;
constexpr Item host = CheapestSplit::left;
constexpr Item device = CheapestSplit::right;

CheapestSplit::Cost toNanoseconds(double seconds) {
    return std::llround(std::min(seconds, 1e4) * 1e9);
}

bool isMovable(const Placement& placement, StepIndex index) {
    const RuntimeGraph::Step& step = placement.graph.steps[index];
    const StepSite& placed = placement.ofStep[index];
    // A pin on Shape would end the runtime's own pushing back of the arithmetic that follows.
    return placed.site == Site::Gpu && step.source != none<NodeId> && !step.isInsideFunction &&
           step.node->bodies.empty() && placed.kernel->hostOutputs == 0 &&
           placement.gpu->release.runsOnCpu(placement.graph.signatureOf(step));
}

void tieByTensors(const Placement& placement, const Pricing& pricing, const std::vector<Item>& items,
                  CheapestSplit& split) {
    const RuntimeGraph& graph = placement.graph;
    IdVector<TensorId, std::vector<Item>> handlers(graph.tensors.size());
    for (StepIndex index = 0; index < graph.steps.size(); ++index) {
        const RuntimeGraph::Step& step = graph.steps[index];
        const StepSite& placed = placement.ofStep[index];
        const bool isAddedCast = step.source == none<NodeId>;
        for (std::size_t slot = 0; slot < step.inputs.size(); ++slot)
            if (step.inputs[slot] != none<TensorId>)
                handlers[step.inputs[slot]].push_back(placed.readsOnHost(slot) && !isAddedCast ? host : items[index]);
        for (std::size_t slot = 0; slot < step.outputs.size(); ++slot)
            if (step.outputs[slot] != none<TensorId>)
                handlers[step.outputs[slot]].push_back(placed.makesOnHost(slot) && !isAddedCast ? host : items[index]);
    }
    for (const TensorId id : graph.tensors.ids()) {
        if (graph.tensors[id].inputOf == mainGraph || graph.tensors[id].isGraphOutput)
            handlers[id].push_back(host);
        if (!graph.tensors[id].initializerSize)
            split.tie(handlers[id], toNanoseconds(pricing.secondsToCopy(id)));
    }
}

} // namespace

std::vector<Pin> suggestPins(const Model& model, const Placement& placement, const Work& work, const Machine& machine,
                             Policy policy) {
    if (policy == Policy::Legal)
        return {};
    const Pricing pricing(placement, work, machine);
    CheapestSplit split;
    std::vector<Item> items;
    for (StepIndex index = 0; index < placement.graph.steps.size(); ++index) {
        if (placement.graph.steps[index].source ==
            none<NodeId>) // An added Cast goes away if both its sides are on the CPU.
            items.push_back(split.add());
        else if (isMovable(placement, index))
            items.push_back(split.add(toNanoseconds(pricing.secondsOn(Device::Cpu, index)),
                                      toNanoseconds(pricing.secondsOn(Device::Gpu, index))));
        else
            items.push_back(isOnGpu(placement.ofStep[index].site) ? device : host);
    }
    if (policy == Policy::FasterWithCopies)
        tieByTensors(placement, pricing, items, split);
    const std::vector<bool> isOnHost = split.solve();

    std::vector<Pin> pins;
    for (StepIndex index = 0; index < items.size(); ++index)
        if (const NodeId node = placement.graph.steps[index].source;
            node != none<NodeId> && items[index] != host && isOnHost[items[index]])
            pins.push_back(pinFor({RuleKind::Node, model.nodes[node].id}, Device::Cpu));
    return pins;
}

} // namespace halfscope
