#include "core/convert/placed.h"

namespace halfscope {

Placed placedOf(const Conversion& conversion, bool isPlanned) {
    if (isPlanned)
        return {.plan = conversion.plan, .ranges = conversion.result->ranges, .placement = conversion.placement};
    return {.plan = conversion.sourcePlan,
            .ranges = conversion.source->ranges,
            .placement = std::make_shared<Placement>(predictPlacementAsItIs(*conversion.sourcePlan)),
            .isPlanned = false};
}

PinList withSuggestedPins(PinList own, const Placed& placed, const Work& work, const Machine& machine, Policy policy) {
    std::ranges::move(suggestPins(placed.model(), *placed.placement, work, machine, policy),
                      std::back_inserter(own.rules));
    return own;
}

Placement placementOfSourceNodes(const Conversion& conversion) {
    const Model& source = *conversion.source->model;
    const Lineage& lineage = conversion.result->fromSource;
    const Placement& ofResult = *conversion.placement;
    Placement told{.gpu = ofResult.gpu,
                   .pins = conversion.sourcePlan->pins,
                   .graph = ofResult.graph,
                   .ofStep = ofResult.ofStep,
                   .stepOf = IdVector<NodeId, StepIndex>(source.nodes.size(), none<StepIndex>),
                   .copiedInputs = IdVector<NodeId, std::uint64_t>(source.nodes.size()),
                   .copies = ofResult.copies};
    for (const Node& node : source.nodes)
        told.sites.add(node.is("Constant") ? Site::Constant : Site::Folded);
    for (const NodeId id : ofResult.sites.ids()) {
        const Lineage::Origin origin = lineage.originOf(id);
        for (const NodeId member : origin.members) {
            if (told.sites[member] == Site::Constant || missesGpu(told.sites[member]))
                continue;
            told.sites[member] = ofResult.sites[id];
            told.stepOf[member] = ofResult.stepOf[id];
        }
        if (!origin.isNew)
            told.copiedInputs[origin.anchor] = ofResult.copiedInputs[id];
    }
    for (RuntimeGraph::Step& step : told.graph.steps)
        if (step.source != none<NodeId>)
            step.source = lineage.originOf(step.source).anchor;
    return told;
}

Measurement measurementOfSourceNodes(const Conversion& conversion, const Measurement& ofResult) {
    const std::size_t count = conversion.source->model->nodes.size();
    Measurement told = ofResult;
    told.devices = IdVector<NodeId, Device>(count);
    told.seconds = IdVector<NodeId, double>(ofResult.seconds.empty() ? 0 : count);
    for (const NodeId id : ofResult.devices.ids()) {
        const Lineage::Origin origin = conversion.result->fromSource.originOf(id);
        for (const NodeId member : origin.members)
            told.devices[member] = ofResult.devices[id];
        if (!told.seconds.empty())
            told.seconds[origin.anchor] += ofResult.seconds[id];
    }
    return told;
}

} // namespace halfscope
