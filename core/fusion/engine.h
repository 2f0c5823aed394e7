#pragma once

#include "core/base/job.h"
#include "core/fusion/draft.h"
#include "core/fusion/findings.h"
#include "core/placement/kernel_table.h"

namespace halfscope {

/// Applies the chosen rules to the draft. A patch is refused if the target has no kernel for one of its nodes.
Result<FusionFindings> applyRules(Draft& draft, const FusionOptions& options, const Release& release,
                                  const JobContext& job);

} // namespace halfscope
