#pragma once

#include "core/base/json_fwd.h"
#include "core/compare/change_groups.h"

namespace halfscope {

/// As `compare --json` prints it, with every node and every weight.
Json differenceToJson(const Difference& difference, std::span<const ChangeGroup> groups);

} // namespace halfscope
