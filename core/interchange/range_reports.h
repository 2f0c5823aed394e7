#pragma once

// A profile's ranges, for other programs.

#include "core/ranges/range_table.h"

namespace halfscope {

/// A row for each tensor that has a range. Names that a spreadsheet would run as formulas start with an apostrophe.
std::string rangesToCsv(const Model& model, const RangeTable& ranges);

/// Each node's largest output, as Model Explorer's node data. Touches the disk.
Result<std::string> rangesToModelExplorer(const Model& model, const RangeTable& ranges, float threshold);

} // namespace halfscope
