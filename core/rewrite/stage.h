#pragma once

#include "core/base/job.h"
#include "core/ranges/range_table.h"
#include "core/rewrite/fusion/findings.h"
#include "core/rewrite/lineage.h"
#include "core/target/target.h"

namespace halfscope {

/// Tensors that share a scale, such as a residual stream.
struct Rescaling {
    std::string largest; ///< The id of the one with the highest peak.
    float peak = 0;      ///< Its true one.
    int exponent = 0;
    std::size_t tensors = 0;

    /// "25 tensors divided by 64, since 'x' reaches 201000".
    [[nodiscard]] std::string describe() const;
};

/// A model after some passes, or none. Weights that they derived are still recipes.
struct Stage {
    ModelPtr model;
    RangesPtr ranges;
    Lineage fromSource;
    FusionFindings findings;           ///< Their nodes are the source's.
    std::vector<Rescaling> rescalings; ///< The highest peak first.
};

using StagePtr = std::shared_ptr<const Stage>;

/// Rewrites a model. Reads no large weight. It may return null if it changes nothing.
using Pass = std::function<Result<StagePtr>(const Stage& stage, const Target& target, const JobContext& job)>;

/// The stage of a `model` that a pass has made of `before`. `step` and `findings` name the nodes and values of
/// `before`.
StagePtr nextStage(const Stage& before, ModelPtr model, const Lineage& step, FusionFindings findings = {});

/// Each pass works on the result of the one before.
Result<StagePtr> runPasses(StagePtr stage, std::span<const Pass> passes, const Target& target, const JobContext& job);

} // namespace halfscope
