#pragma once

#include "core/base/job.h"
#include "core/rewrite/fusion/draft.h"
#include "core/rewrite/fusion/findings.h"
#include "core/target/target.h"

namespace halfscope {

/// Applies the chosen rules to the draft. A patch is refused unless the target accepts each of its nodes.
Result<FusionFindings> applyRules(Draft& draft, const FusionOptions& options, const Target& target,
                                  const JobContext& job);

} // namespace halfscope
