#pragma once

#include "core/accuracy/verdict.h"
#include "core/cost/work.h"
#include "core/precision/plan.h"

namespace halfscope {

struct TuningGoal {
    double maxError = Verdict::usualLimit;
    std::size_t mostTrials = 30;
    std::function<double(const Verdict&)> errorOf = &Verdict::maxError;
};

struct Trial {
    std::size_t addedNodes = 0;
    double error = 0;
    double fullShare = 0; ///< Of the operations, what stays float32.
    std::string mismatch; ///< See Verdict::Output.

    [[nodiscard]] bool isAllFull() const { return fullShare >= 1; }
    /// So little is left in half precision that the conversion gains next to nothing.
    [[nodiscard]] bool isNearlyAllFull() const { return fullShare >= 0.9; }
};

struct Tuned {
    /// The cheapest that met the limit; or if none did, the most accurate.
    PlanPtr plan;
    Trial best;
    std::vector<Trial> trials; ///< The first has only the risks and the user's rules.
    bool isMet = false;
    bool wasStopped = false;
    bool isOutOfReach = false; ///< Nothing was left to block.
};

/// Of the operations, the share that a plan leaves in float32.
double fullShareOf(const Plan& plan, const Work& work);

using TryPlan = std::function<Result<Verdict>(const PlanPtr& plan, const JobContext& job)>;

/// Blocks nodes where the error grows most for the least compute, then frees those that are not needed. It keeps what
/// risks and rules decide, since a few samples cannot show that those are safe. When stopped, it returns its best.
Result<Tuned> tune(const PlanPtr& start, const RangeTable& ranges, const Work& work, const TuningGoal& goal,
                   const TryPlan& tryPlan, const JobContext& job);

} // namespace halfscope
