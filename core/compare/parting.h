#pragma once

#include "core/accuracy/verdict.h"
#include "core/compare/difference.h"

namespace halfscope {

/// Where the values of two models part when both run on the same samples. Its nodes are the first model's.
struct Parting {
    NodeId node = none<NodeId>;  ///< The first whose error passes the limit, and reaches an output.
    std::vector<NodeId> growing; ///< Those where the error grows most, the worst first.
    std::string summary;         ///< A sentence or two, which name the node.
};

/// The error that rounding alone does not reach: 0.05 if a model holds half precision, and else 0.001.
double usualPartingLimit(const Difference& difference);

Parting findParting(const Model& first, const Verdict& verdict, double limit);

/// The keys of `verify --json`, and those of the parting.
Json partingToJson(const Difference& difference, const Verdict& verdict, const Parting& parting, double limit);
/// From all that `compare --json` printed.
Result<Parting> readParting(const Model& first, std::string_view json);

} // namespace halfscope
