#pragma once

#include "core/cost/work.h"
#include "core/explore/item_facts.h"
#include "core/fusion/fused_plan.h"
#include "core/hierarchy/outline.h"
#include "core/placement/placement.h"

namespace halfscope::ui {

using RangesPtr = std::shared_ptr<const RangeTable>;

/// All that is derived from the model and the user's choices. Its parts always belong together.
struct Analysis {
    OutlineOptions outlineOptions;
    bool placesPlan = true;  ///< If not, the placement is that of the model as it is.
    bool showsFused = false; ///< If so, the parts below are those of the fused model.
    RangesPtr ranges;
    std::shared_ptr<const LazyWork> work;
    Observations observed;

    PlanPtr plan;
    OutlinePtr outline;
    std::shared_ptr<const Placement> placement;
    std::shared_ptr<const OutlineFacts> facts;
    /// These are null unless fusions are chosen.
    std::shared_ptr<const FusedPlan> fusion;
    std::shared_ptr<const IdVector<ItemId, bool>> isFused;

    [[nodiscard]] const PlanPtr& sourcePlan() const { return fusion ? fusion->sourcePlan : plan; }
    [[nodiscard]] const PlanPtr& exportedPlan() const { return fusion ? fusion->plan : plan; }
};

/// Fills in `start` from its plan on. What has not changed is taken from `previous`.
Result<Analysis> completeAnalysis(Analysis start, const SubjectPtr& subject, const PlanOptions& options,
                                  const Analysis& previous, const JobContext& job);

} // namespace halfscope::ui
