#pragma once

#include "core/placement/placement.h"

namespace halfscope {

enum class SearchFilter : std::uint8_t { All, AtRisk, Blocked, OnCpu };

struct Query {
    std::string text; ///< Case does not count. Empty text matches every node.
    bool isRegex = false;
    SearchFilter filter = SearchFilter::All;
};

/// The nodes whose id or op type matches, or that make or read a matching tensor. The first kind comes first.
Result<std::vector<NodeId>> search(const Plan& plan, const Placement& placement, const Query& query);

} // namespace halfscope
