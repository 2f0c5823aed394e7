#pragma once

#include "core/cost/estimate.h"
#include "core/placement/measurement.h"

namespace halfscope {

/// A processor's rates as measured times give them, and how well those then predict the same times.
struct Fit {
    Processor processor;
    std::size_t nodes = 0;
    double explainedVariance = 0; ///< R² of the logarithms.
    double medianFactor = 1;      ///< By how much the typical node is off, either way.
    double weightedError = 0;     ///< The sum of all errors over the sum of all times.
};

/// Fits to the nodes that were timed on `device`. Nothing if those are too few.
std::optional<Fit> fitProcessor(const Placement& placement, const Work& work, const Measurement& measurement,
                                Device device);

std::string describe(const Fit& fit);

} // namespace halfscope
