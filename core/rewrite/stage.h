#pragma once

#include "core/base/job.h"
#include "core/ranges/range_table.h"
#include "core/rewrite/fusion/findings.h"
#include "core/rewrite/lineage.h"
#include "core/target/target.h"

namespace halfscope {

/// A model after some passes, or none. Weights that they derived are still recipes.
struct Stage {
    ModelPtr model;
    RangesPtr ranges;
    Lineage fromSource;
    FusionFindings findings; ///< Their nodes are the source's.
};

using StagePtr = std::shared_ptr<const Stage>;

/// Rewrites a model. Reads no large weight.
using Pass = std::function<Result<StagePtr>(const Stage& stage, const Target& target, const JobContext& job)>;

/// The stage of a `model` that a pass has made of `before`. `step` and `findings` name the nodes and values of
/// `before`.
StagePtr nextStage(const Stage& before, ModelPtr model, const Lineage& step, FusionFindings findings = {});

/// Each pass works on the result of the one before.
Result<StagePtr> runPasses(StagePtr stage, std::span<const Pass> passes, const Target& target, const JobContext& job);

} // namespace halfscope
