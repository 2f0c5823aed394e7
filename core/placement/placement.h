#pragma once

#include "core/placement/runtime_graph.h"

namespace halfscope {

/// Why a node runs where it does. Those on the CPU come last.
enum class Site : std::uint8_t {
    Constant,   ///< It becomes an initializer.
    Removed,    ///< A Cast that changes nothing.
    Folded,     ///< A pass leaves nothing of it.
    Unrunnable, ///< No provider takes it, so the model does not load.
    Gpu,
    Expanded,  ///< The runtime replaces it by simpler nodes, which run on the GPU but for shape work.
    ShapeWork, ///< Pushed back to the CPU, where its small inputs already are.
    Dragged,   ///< Pushed back likewise, though it works on more than a shape.
    Pinned,
    NoKernel,
    Refused,
};

inline bool isOnGpu(Site site) {
    return site == Site::Gpu || site == Site::Expanded;
}

inline bool isOnCpu(Site site) {
    return site >= Site::ShapeWork;
}

/// On the CPU for more than shape work, which costs nothing worth saving.
inline bool isFallback(Site site) {
    return site > Site::ShapeWork;
}

/// A fallback, or worse.
inline bool missesGpu(Site site) {
    return isFallback(site) || site == Site::Unrunnable;
}

/// Where one step of the runtime's graph runs.
struct StepSite {
    Site site = Site::Gpu;
    const Kernel* kernel = nullptr; ///< Its kernel on the GPU, if there is one that accepts it.
    ElementType refusedType = ElementType::Unknown;
    std::string_view declined; ///< What the provider does not support, if it has a kernel all the same.

    [[nodiscard]] bool readsOnHost(std::size_t slot) const {
        return !isOnGpu(site) || hasSlot(kernel->hostInputs, slot);
    }
    [[nodiscard]] bool makesOnHost(std::size_t slot) const {
        return !isOnGpu(site) || hasSlot(kernel->hostOutputs, slot);
    }
};

using StepIndex = std::uint32_t;

/// A Memcpy node.
struct Copy {
    ValueId value;
    bool isToGpu;
    TensorId tensor;
    StepIndex producer; ///< None for what enters the graph.
    StepIndex reader;   ///< The first that needs the copy.
};

/// A prediction of how ONNX Runtime divides a model between a GPU and the CPU, with graph optimization off.
struct Placement {
    const Target* gpu = nullptr;
    ResolvedPins pins;
    RuntimeGraph graph;
    std::vector<StepSite> ofStep;
    IdVector<NodeId, Site> sites;
    /// The step that explains the node's site; none if it does not run.
    IdVector<NodeId, StepIndex> stepOf;
    /// A bit for each input that reaches the node through a copy.
    IdVector<NodeId, std::uint64_t> copiedInputs;
    std::vector<Copy> copies;

    /// Whether the GPU could run the node, wherever it is now.
    [[nodiscard]] bool isLegal(NodeId node) const {
        return stepOf[node] != none<StepIndex> && ofStep[stepOf[node]].kernel;
    }
};

using PlacementPtr = std::shared_ptr<const Placement>;

/// For the model as the plan would export it.
Placement predictPlacement(const Plan& plan);
/// For the plan's model as it is. Only the plan's target and pins count.
Placement predictPlacementAsItIs(const Plan& plan);

/// A rule for each node that runs, with the device that it has now.
PinList pinsOf(const Model& model, const Placement& placement);

} // namespace halfscope
