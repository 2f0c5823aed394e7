#pragma once

// The one pipeline: passes, then precisions and Casts, then placement. The window and the command line both call it.

#include "core/convert/project.h"
#include "core/placement/placement.h"
#include "core/rewrite/stage.h"

namespace halfscope {

/// A loaded model, with what is known of its values.
struct Source {
    SubjectPtr subject;
    RangesPtr ranges;

    bool operator==(const Source&) const = default;
};

/// What would be exported, and how it comes from the source.
struct Conversion {
    /// What the passes do to the block list, in the source's nodes.
    struct Effect {
        std::size_t freed = 0;
        std::size_t blocked = 0;
    };

    Project project;
    StagePtr source;
    StagePtr result; ///< With no pass, the same.
    /// What the same choices would do with no pass.
    PlanPtr sourcePlan;
    /// These are of the result.
    PlanPtr plan;
    PlacementPtr placement;

    [[nodiscard]] Source input() const { return {sourcePlan->subject, source->ranges}; }
    [[nodiscard]] bool isRewritten() const { return result != source; }
    /// Whether one of the project's pins matches no node of the source or the result.
    [[nodiscard]] bool isIdle(const Pin& pin) const;
    /// For the nodes of the matches of one rule, or of all if it is null.
    [[nodiscard]] Effect effectOf(const FusionRule* rule) const;
    /// The ids of the source's nodes that the result's `nodes` stand for.
    [[nodiscard]] std::vector<std::string> sourceIdsOf(std::span<const NodeId> nodes) const;
    /// A list for the source that needs no profile, and blocks what `variant`, a plan for the result, does.
    [[nodiscard]] BlockList blockListOf(const Plan& variant) const;
};

using ConversionPtr = std::shared_ptr<const Conversion>;

/// Follows the project's choices; its paths are not read. Rules and pins may name the source's nodes or the result's.
/// What has not changed is taken from `previous`, which may be null.
Result<ConversionPtr> convert(const Source& source, const Project& project, const Conversion* previous,
                              const JobContext& job = {});

/// "fusing frees 75 nodes from float32, and blocks 3 more". Empty if it does neither.
std::string describe(const Conversion::Effect& effect, std::string_view cause = "fusing");

/// Says so if more nodes fall back to the CPU than without fusions, as they may at a raised opset.
std::vector<std::string> rewriteWarnings(const Conversion& conversion);
/// Why the export would not load, or would not run where it is pinned.
std::vector<std::string> runtimeWarnings(const Conversion& conversion);

} // namespace halfscope
