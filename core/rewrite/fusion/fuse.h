#pragma once

#include "core/rewrite/fusion/fusion_options.h"
#include "core/rewrite/stage.h"

namespace halfscope {

/// Applies the chosen rules.
Pass fusionPass(FusionOptions options);

} // namespace halfscope
