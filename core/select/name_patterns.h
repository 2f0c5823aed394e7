#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

#include <span>

namespace halfscope {

/// The nodes that something names, in ascending order; or why it can name none.
using Matches = Result<std::vector<NodeId>>;

enum class PatternSpan : std::uint8_t { Part, Whole };

/// For each regular expression, the nodes whose id or name it matches. A name is tried only against the patterns whose
/// literal text it holds, so the time grows with the nodes plus the patterns, and not with their product.
std::vector<Matches> matchPatterns(const Model& model, std::span<const std::string_view> patterns, PatternSpan span);

} // namespace halfscope
