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
    return placement.pins.deviceOf(node) == Device::Cuda && isOnCpu(placement.sites[node]);
}

} // namespace

std::string_view deviceOf(Site site) {
    if (site == Site::Constant)
        return "constant";
    if (isOnCuda(site))
        return "cuda";
    return isOnCpu(site) ? "cpu" : "none";
}

std::string explainStep(const Model& model, const Placement& placement, StepIndex index) {
    const RuntimeGraph::Step& step = placement.graph.steps[index];
    const StepSite& placed = placement.ofStep[index];
    const std::string op = revisionOf(step);
    switch (placed.site) {
    case Site::ShapeWork: return "it computes from a shape, which is on the CPU already";
    case Site::Dragged:
        return "its inputs are all shapes, small constants or model inputs, so the runtime keeps it on the CPU "
               "whatever its size";
    case Site::Pinned: return "it is pinned to the CPU";
    case Site::NoKernel:
        return formatted("ONNX Runtime {} has {}{}", placement.release->name, missingKernel(placed, "CUDA", op),
                         step.schema ? "" : ", which must come from a library of custom operators");
    case Site::Refused:
        return formatted("the CUDA kernel for {} does not support {}", op, cudaRefusal(model, *step.node));
    case Site::Unrunnable:
        if (!placed.kernel)
            return formatted("ONNX Runtime {} has {}", placement.release->name,
                             missingKernel(placed, "CUDA or CPU", op));
        return formatted("it is {} the CPU, which has no kernel for {} with these types",
                         step.source != none<NodeId> && placement.pins.deviceOf(step.source) == Device::Cpu
                             ? "pinned to"
                             : "pushed back to",
                         op);
    default: return formatted("there is a CUDA kernel for {}", op);
    }
}

std::string explain(const Model& model, const Placement& placement, NodeId node) {
    const Site site = placement.sites[node];
    if (site == Site::Constant)
        return "it becomes an initializer, and does not run";
    if (site == Site::Removed)
        return "this Cast changes nothing, so it is left out";
    std::string reason = explainStep(model, placement, placement.stepOf[node]);
    if (placement.graph.steps[placement.stepOf[node]].isInsideFunction)
        reason = "the runtime replaces it by simpler nodes" +
                 (site == Site::Expanded ? ", which have CUDA kernels" : "; of one of those: " + reason);
    return isOverruled(placement, node) ? reason + "; a pin to CUDA cannot change that" : reason;
}

std::vector<std::string> placementWarnings(const Model& model, const Placement& placement) {
    std::vector<std::string> warnings;
    if (placement.graph.opset > placement.release->newestOpset)
        warnings.push_back(formatted("the model will not load: it has opset {}, and ONNX Runtime {} takes at most {}",
                                     placement.graph.opset, placement.release->name, placement.release->newestOpset));
    const auto tell = [&](auto isMeant, std::string_view before, std::string_view after) {
        auto nodes = model.nodes.ids() | std::views::filter(isMeant);
        if (const auto count = std::ranges::distance(nodes); count > 0)
            warnings.push_back(formatted("{}{}{}. {} '{}': {}", before, countOf(count, "node"), after,
                                         count > 1 ? "The first is" : "It is", model.nodes[nodes.front()].id,
                                         explainStep(model, placement, placement.stepOf[nodes.front()])));
    };
    tell([&](NodeId node) { return placement.sites[node] == Site::Unrunnable; },
         "the model will not load: no provider can run ", "");
    tell([&](NodeId node) { return isOverruled(placement, node); }, "",
         " will run on the CPU in spite of a pin to CUDA");
    return warnings;
}

} // namespace halfscope
