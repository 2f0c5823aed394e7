#pragma once

#include "core/pipeline/outcome.h"

namespace halfscope {

/// One page that needs no other file, and runs no script.
std::string htmlReport(const Outcome& outcome);

} // namespace halfscope
