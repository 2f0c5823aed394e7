#pragma once

#include "core/placement/runtime_graph.h"

namespace halfscope {

/// Why a node runs where it does. Those on the CPU come last.
enum class Site : std::uint8_t {
    Constant,   ///< It becomes an initializer.
    Removed,    ///< A Cast that changes nothing.
    Unrunnable, ///< No provider takes it, so the model does not load.
    Cuda,
    Expanded,  ///< The runtime replaces it by simpler nodes, which run on CUDA but for shape work.
    ShapeWork, ///< Pushed back to the CPU, where its small inputs already are.
    Dragged,   ///< Pushed back likewise, though it works on more than a shape.
    Pinned,
    NoKernel,
    Refused,
};

inline bool isOnCuda(Site site) {
    return site == Site::Cuda || site == Site::Expanded;
}

inline bool isOnCpu(Site site) {
    return site >= Site::ShapeWork;
}

/// On the CPU for more than shape work, which costs nothing worth saving.
inline bool isFallback(Site site) {
    return site > Site::ShapeWork;
}

/// A fallback, or worse.
inline bool missesCuda(Site site) {
    return isFallback(site) || site == Site::Unrunnable;
}

/// Where one step of the runtime's graph runs.
struct StepSite {
    Site site = Site::Cuda;
    const Kernel* kernel = nullptr; ///< Its CUDA kernel, if it has one that accepts it.
    ElementType refusedType = ElementType::Unknown;

    [[nodiscard]] bool readsOnHost(std::size_t slot) const {
        return !isOnCuda(site) || hasSlot(kernel->hostInputs, slot);
    }
    [[nodiscard]] bool makesOnHost(std::size_t slot) const {
        return !isOnCuda(site) || hasSlot(kernel->hostOutputs, slot);
    }
};

using StepIndex = std::uint32_t;

/// A Memcpy node.
struct Copy {
    ValueId value;
    bool isToCuda;
    TensorId tensor;
    StepIndex producer; ///< None for what enters the graph.
    StepIndex reader;   ///< The first that needs the copy.
};

/// A prediction of how ONNX Runtime's CUDA provider divides a model, with graph optimization off.
struct Placement {
    const Release* release = nullptr;
    ResolvedPins pins;
    RuntimeGraph graph;
    std::vector<StepSite> ofStep;
    IdVector<NodeId, Site> sites;
    /// The step that explains the node's site; none if it does not run.
    IdVector<NodeId, StepIndex> stepOf;
    /// A bit for each input that reaches the node through a copy.
    IdVector<NodeId, std::uint64_t> copiedInputs;
    std::vector<Copy> copies;

    /// Whether CUDA could run the node, wherever it is now.
    [[nodiscard]] bool isLegal(NodeId node) const {
        return stepOf[node] != none<StepIndex> && ofStep[stepOf[node]].kernel;
    }
};

/// For the model as the plan would export it.
Placement predictPlacement(const Plan& plan);
/// For the model as it is.
Placement predictPlacement(const Model& model, const Release& release, const ResolvedPins& pins);

} // namespace halfscope
