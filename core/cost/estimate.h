#pragma once

#include "core/cost/machine.h"
#include "core/cost/work.h"
#include "core/placement/placement.h"

namespace halfscope {

/// What one step asks of a processor.
struct Load {
    double matrixOperations = 0;
    double otherOperations = 0;
    double bytes = 0;
    bool isHalf = false;

    [[nodiscard]] double secondsOn(const Processor& processor) const;
};

/// Prices the steps and copies of one placement. A body counts as run once.
class Pricing {
public:
    /// The arguments must outlive it.
    Pricing(const Placement& placement, const Work& work, const Machine& machine)
        : m_placement(placement), m_work(work), m_machine(machine) {}

    [[nodiscard]] double bytesOf(TensorId tensor) const;
    [[nodiscard]] Load loadOf(StepIndex index) const;
    [[nodiscard]] double secondsOn(Device device, StepIndex index) const;
    [[nodiscard]] double secondsToCopy(TensorId tensor) const;
    /// One run, with the copies of inputs and outputs.
    [[nodiscard]] double totalSeconds() const;

private:
    const Placement& m_placement;
    const Work& m_work;
    const Machine& m_machine;
};

/// The estimated seconds of one run.
struct Comparison {
    double planned = 0;
    double allFull = 0; ///< The model as it is.
    double allHalf = 0; ///< With every node converted that can be, whatever its risk.
};

Result<Comparison> compareWithExtremes(const Plan& plan, const Placement& placement, const RangeTable& ranges,
                                       const Work& work, const Machine& machine);

/// The estimated seconds of the plan under other options.
Result<double> estimateWith(const Plan& plan, const RangeTable& ranges, const PlanOptions& options, const Work& work,
                            const Machine& machine);

/// "12.3 ms".
std::string formatSeconds(double seconds);

} // namespace halfscope
