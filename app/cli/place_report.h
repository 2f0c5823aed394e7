#pragma once

#include "app/cli/console.h"
#include "core/cost/estimate.h"
#include "core/cost/fit.h"
#include "core/placement/measurement.h"

namespace halfscope::cli {

/// All that `place` found out.
struct PlaceFindings {
    SubjectPtr subject;
    PlanPtr plan; ///< Null for the model as it is.
    RangeTable ranges;
    WorkPtr work;
    Machine machine;
    PinList pins;
    Placement placement;
    std::optional<Measurement> measurement;
    std::string measuredBy;
    std::vector<std::pair<Device, Fit>> fits;
};

Result<> report(const PlaceFindings& findings, Console& console);

} // namespace halfscope::cli
