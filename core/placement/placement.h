#pragma once

#include "core/precision/plan.h"

namespace halfscope {

/// Why a node runs where it does.
enum class Site : std::uint8_t {
    Cuda,
    Expanded,  ///< The runtime replaces it by simpler nodes, which are taken to run on CUDA.
    Constant,  ///< It becomes an initializer.
    Removed,   ///< A Cast that changes nothing.
    ShapeWork, ///< Pushed back to the CPU, where its small inputs already are.
    Dragged,   ///< Pushed back likewise, though it works on more than a shape.
    NoKernel,
    Refused,
};

inline bool isOnCpu(Site site) {
    return site >= Site::ShapeWork;
}

/// On the CPU for more than shape work, which costs nothing worth saving.
inline bool isFallback(Site site) {
    return site > Site::ShapeWork;
}

struct Copy {
    ValueId value;
    bool isToCuda;
};

/// A prediction of how ONNX Runtime's CUDA provider divides a model, with graph optimization off.
struct Placement {
    IdVector<NodeId, Site> sites;
    std::vector<Copy> copies;
};

/// For the model as `plan` would export it, or as it is if `plan` is null.
Placement predictPlacement(const Model& model, const Plan* plan);

/// The `device` of `place --json`.
std::string_view deviceOf(Site site);
std::string explain(const Model& model, const Placement& placement, NodeId id);

} // namespace halfscope
