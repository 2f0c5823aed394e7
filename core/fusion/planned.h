#pragma once

#include "core/fusion/fused_plan.h"
#include "core/writer/scripts.h"

namespace halfscope {

/// What would be exported, with or without fusions.
struct Planned {
    /// These are of the model that is exported, which fusions may have changed.
    PlanPtr plan;
    RangeTable ranges;
    std::optional<FusedPlan> fusion;

    [[nodiscard]] const Plan& sourcePlan() const { return fusion ? *fusion->sourcePlan : *plan; }
    /// The ids of the source's nodes that the exported model's `nodes` stand for.
    [[nodiscard]] std::vector<std::string> sourceIdsOf(const std::vector<NodeId>& nodes) const;
    /// A list for the source that needs no profile, and blocks what `variant`, a plan for the exported model, does.
    [[nodiscard]] BlockList blockListOf(const Plan& variant) const;
};

Result<Planned> planWithFusions(const SubjectPtr& subject, RangeTable ranges, const PlanOptions& options,
                                const JobContext& job);

/// Only our own command carries fusions. The other formats are for the model without them.
Result<> saveScript(const Planned& planned, ScriptFormat format, const std::filesystem::path& target);

} // namespace halfscope
