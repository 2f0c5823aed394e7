#pragma once

// From a conversion to its findings.

#include "core/cost/work.h"
#include "core/findings/finding.h"

namespace halfscope {

/// What a pass that is switched off would do, learnt by trying it.
struct Trial {
    std::set<std::string> fusionRules; ///< Those that it adds, and that match.
    std::size_t matches = 0;
    std::size_t nodesBefore = 0;
    std::size_t nodesAfter = 0;
    std::size_t freedNodes = 0; ///< From float32.
    std::size_t copies = 0;
    NodeId first = none<NodeId>; ///< In the source, like `nodes`.
    NodeId firstFreed = none<NodeId>;
    std::vector<NodeId> nodes;
    std::optional<double> savedShare; ///< Of the estimated time.
};

/// Whether the passes that are off are tried. That takes half as much memory again as the open model.
enum class Trials : std::uint8_t { Run, Skip };

struct Survey {
    ConversionPtr conversion;
    DepthProfilePtr depth;
    std::vector<Finding> findings; ///< The worst first.
    Trials trials = Trials::Run;
    std::optional<Trial> fusing;
    std::optional<Trial> rescaling;
};

using SurveyPtr = std::shared_ptr<const Survey>;

/// `work` is that of the conversion's result; without it, no times are given. The trials take as long as a conversion,
/// and are taken from `previous`, which may be null, if only rules and pins have changed.
Result<SurveyPtr> survey(const ConversionPtr& conversion, const Work* work, const Survey* previous, Trials trials,
                         const JobContext& job = {});

} // namespace halfscope
