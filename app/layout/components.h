#pragma once

#include "core/hierarchy/layout.h"

#include <functional>

namespace halfscope {

/// Lays out each connected part with `layOut`, then stacks the smaller parts in columns beside the main one.
/// Dot would put them all in one row, far wider than a screen.
Result<Layout> layOutByParts(const LayoutRequest& request,
                             const std::function<Result<Layout>(const LayoutRequest&)>& layOut);

} // namespace halfscope
