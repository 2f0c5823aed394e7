#include "core/placement/reasons.h"

#include "core/base/text.h"

namespace halfscope {

namespace {

std::string revisionOf(const RuntimeGraph::Step& step) {
    return printable(step.node->op) + (step.schema ? formatted("-{}", versionOf(step.schema)) : "");
}

std::string missingKernel(const StepSite& placed, std::string_view provider, const std::string& op) {
    const ElementType type = placed.refusedType;
    return formatted("no {}{} kernel for {}", type == ElementType::Unknown ? "" : nameOf(type) + " ", provider, op);
}

bool isOverruled(const Placement& placement, NodeId node) {
    return placement.pins.deviceOf(node) == Device::Gpu && isOnCpu(placement.sites[node]);
}

} // namespace

std::string_view deviceOf(const Placement& placement, NodeId node) {
    const Site site = placement.sites[node];
    if (site == Site::Constant)
        return "constant";
    if (isOnGpu(site))
        return placement.gpu->key;
    return isOnCpu(site) ? "cpu" : "none";
}

std::string explainStep(const Placement& placement, StepIndex index) {
    const RuntimeGraph::Step& step = placement.graph.steps[index];
    const StepSite& placed = placement.ofStep[index];
    const std::string op = revisionOf(step);
    const std::string_view gpu = placement.gpu->title;
    switch (placed.site) {
    case Site::ShapeWork: return "it computes from a shape, which is on the CPU already";
    case Site::Dragged:
        return "its inputs are all shapes, small constants or model inputs, so the runtime keeps it on the CPU "
               "whatever its size";
    case Site::Pinned: return "it is pinned to the CPU";
    case Site::NoKernel:
        return formatted("ONNX Runtime {} has {}{}", placement.gpu->release.name, missingKernel(placed, gpu, op),
                         step.schema ? "" : ", which must come from a library of custom operators");
    case Site::Refused: return formatted("the {} kernel for {} does not support {}", gpu, op, placed.declined);
    case Site::Unrunnable:
        if (!placed.kernel)
            return formatted("ONNX Runtime {} has {}", placement.gpu->release.name,
                             missingKernel(placed, formatted("{} or CPU", gpu), op));
        return formatted("it is {} the CPU, which has no kernel for {} with these types",
                         step.source != none<NodeId> && placement.pins.deviceOf(step.source) == Device::Cpu
                             ? "pinned to"
                             : "pushed back to",
                         op);
    default: return formatted("there is a {} kernel for {}", gpu, op);
    }
}

std::string explain(const Placement& placement, NodeId node) {
    const Site site = placement.sites[node];
    if (site == Site::Constant)
        return "it becomes an initializer, and does not run";
    if (site == Site::Removed)
        return "this Cast changes nothing, so it is left out";
    if (site == Site::Folded)
        return "the fusions leave nothing of it to run";
    const std::string_view gpu = placement.gpu->title;
    std::string reason = explainStep(placement, placement.stepOf[node]);
    if (site == Site::Expanded)
        reason = formatted("the runtime replaces it by simpler nodes, which have {} kernels", gpu);
    else if (placement.graph.steps[placement.stepOf[node]].isInsideFunction)
        reason = "the runtime replaces it by simpler nodes; of one of those: " + reason;
    return isOverruled(placement, node) ? formatted("{}; a pin to {} cannot change that", reason, gpu) : reason;
}

std::vector<std::string> placementWarnings(const Model& model, const Placement& placement) {
    std::vector<std::string> warnings;
    if (placement.graph.opset > placement.gpu->release.newestOpset)
        warnings.push_back(formatted("{}it has opset {}, and ONNX Runtime {} takes at most {}", willNotLoad,
                                     placement.graph.opset, placement.gpu->release.name,
                                     placement.gpu->release.newestOpset));
    const auto tell = [&](auto isMeant, std::string_view before, std::string_view after) {
        auto nodes = model.nodes.ids() | std::views::filter(isMeant);
        if (const auto count = std::ranges::distance(nodes); count > 0)
            warnings.push_back(formatted("{}{}{}. {} '{}': {}", before, countOf(count, "node"), after,
                                         count > 1 ? "The first is" : "It is", model.nodes[nodes.front()].id,
                                         explainStep(placement, placement.stepOf[nodes.front()])));
    };
    tell([&](NodeId node) { return placement.sites[node] == Site::Unrunnable; },
         formatted("{}no provider can run ", willNotLoad), "");
    tell([&](NodeId node) { return isOverruled(placement, node); }, "",
         formatted(" will run on the CPU in spite of a pin to {}", placement.gpu->title));
    return warnings;
}

} // namespace halfscope
