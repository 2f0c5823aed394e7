#pragma once

// The parts behind survey().

#include "core/findings/survey.h"

namespace halfscope {

struct Surveyed {
    const Conversion& conversion;
    const DepthProfile& depth;
    IdVector<NodeId, std::vector<NodeId>> successors;
    /// For each node of the result, its share of the estimated time. Empty if that is not known.
    IdVector<NodeId, double> timeShares;

    /// Counts the result's nodes that stay float32 for the finding, and their time.
    void charge(Finding& finding, std::span<const NodeId> kept) const;
};

/// One for each cause behind the risks of the source and the result, with no state yet.
std::vector<Finding> groupRisks(const Surveyed& surveyed);
/// Says what the export does about a finding of groupRisks(), and what the user can.
void judgeRisk(const Surveyed& surveyed, Finding& finding);

/// Nothing if it would change nothing. The user's rules and pins play no part.
Result<std::optional<Trial>> tryFusing(const Conversion& conversion, const JobContext& job);
Result<std::optional<Trial>> tryRescaling(const Conversion& conversion, const JobContext& job);

} // namespace halfscope
