#pragma once

#include "core/accuracy/verdict.h"
#include "core/explore/fates.h"
#include "core/hierarchy/outline.h"
#include "core/ops/op_info.h"
#include "core/placement/measurement.h"
#include "core/placement/placement.h"

namespace halfscope {

/// What a plan says about the nodes in and below an item.
struct ItemFacts {
    OpFamily family = OpFamily::Other; ///< For a group, the weightiest that it holds.
    float peak = 0;                    ///< Over the activations that it makes and that were measured, masks aside.
    float shareOfLimit = 0;            ///< The peak over the format's largest number.
    float handedOn = 0;                ///< The peak of those that leave it along an edge.
    std::uint32_t nodes = 0;
    /// These two tell of the export, and the other counts of the plan that is drawn.
    std::uint32_t kept = 0;
    std::uint32_t breaking = 0;
    std::uint32_t half = 0;
    std::uint32_t full = 0;
    std::uint32_t onGpu = 0;
    std::uint32_t onCpu = 0;
    std::uint32_t fallbacks = 0; ///< Those on the CPU for more than shape work.
    std::uint32_t copies = 0;    ///< Those that its nodes read.
    /// These are negative until they are measured.
    float errorGrowth = -1; ///< The worst.
    float timeShare = -1;
};

using OutlineFacts = IdVector<ItemId, ItemFacts>;

/// What runs have shown. Either may be null.
struct Observations {
    std::shared_ptr<const Verdict> verdict;
    std::shared_ptr<const Measurement> measurement;
};

OutlineFacts gatherFacts(const Plan& plan, const RangeTable& ranges, const Fates& fates, const Placement& placement,
                         const Observations& observed, const Outline& outline);

} // namespace halfscope
