#pragma once

// Conversions that are written only to be judged.

#include "core/accuracy/tuner.h"
#include "core/convert/conversion.h"
#include "gpu/verifier.h"

namespace halfscope {

/// Exports into `folder`, in place of the last such export, and opens the result.
Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job);

struct Tuning {
    Tuned tuned;
    Verdict lastVerdict;
};

/// Tunes the plan of a conversion that has a profile.
Result<Tuning> tuneOn(const Engine& engine, const Conversion& start, const SampleSource& samples,
                      const TuningGoal& goal, const MeasureRules& measures, const JobContext& job);

} // namespace halfscope
