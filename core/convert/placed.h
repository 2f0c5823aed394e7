#pragma once

#include "core/convert/conversion.h"
#include "core/cost/policies.h"
#include "core/placement/measurement.h"

namespace halfscope {

/// The model whose placement is judged: the export, or the source as it is.
struct Placed {
    PlanPtr plan;
    RangesPtr ranges;
    PlacementPtr placement;
    bool isPlanned = true; ///< If not, only the plan's model, target and pins count.

    [[nodiscard]] const Model& model() const { return plan->model(); }
};

Placed placedOf(const Conversion& conversion, bool isPlanned);

/// The user's pins, and after them those of a policy, so that the user's win.
PinList withSuggestedPins(PinList own, const Placed& placed, const Work& work, const Machine& machine, Policy policy);

/// The export's placement, told of the source's nodes: each is where the node that does its work is.
Placement placementOfSourceNodes(const Conversion& conversion);
/// Likewise for a measurement of the export. A node's time goes to the one at whose place it stands.
Measurement measurementOfSourceNodes(const Conversion& conversion, const Measurement& ofResult);

} // namespace halfscope
