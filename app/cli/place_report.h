#pragma once

#include "app/cli/console.h"
#include "core/convert/placed.h"
#include "core/cost/fit.h"

namespace halfscope::cli {

/// All that `place` found out.
struct PlaceFindings {
    Placed placed;
    WorkPtr work;
    Machine machine;
    std::optional<Measurement> measurement;
    std::string measuredBy;
    std::vector<std::pair<Device, Fit>> fits;
};

Result<> report(const PlaceFindings& findings, Console& console);

} // namespace halfscope::cli
