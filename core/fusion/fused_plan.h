#pragma once

#include "core/fusion/fused_model.h"
#include "core/precision/plan.h"

namespace halfscope {

/// The conversion of a fused model under choices that were made for its source.
struct FusedPlan {
    /// What fusing does to the block list, in the source's nodes.
    struct Effect {
        std::size_t freed = 0;
        std::size_t blocked = 0;
    };

    FusedPtr fused;
    PlanPtr sourcePlan;
    PlanPtr plan;
    std::shared_ptr<const RangeTable> ranges;

    /// For the nodes of the matches of one rule, or of all if it is null.
    [[nodiscard]] Effect effectOf(const FusionRule* rule) const;
    /// The source's nodes that these stand for, ascending.
    [[nodiscard]] std::vector<NodeId> membersOf(std::span<const NodeId> nodes) const;
};

/// A fused node is blocked or pinned if one of its members is. Rules may also name the fused nodes themselves.
Result<FusedPlan> planFused(const FusedPtr& fused, const RangeTable& sourceRanges, const PlanOptions& options);

/// "fusing frees 75 nodes from float32, and blocks 3 more". Empty if it does neither.
std::string describe(const FusedPlan::Effect& effect);

/// Says so if more nodes fall back to the CPU than without fusions, as they may at a raised opset.
std::vector<std::string> fusionWarnings(const FusedPlan& planned);

} // namespace halfscope
