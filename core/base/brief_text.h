#pragma once

// Numbers and names in the short forms that are read at a glance.

#include <string>
#include <string_view>

namespace halfscope {

/// Seven characters at most, besides a sign: "0.125", "117", "27,020", "15.7 M", "3.4e38", "∞".
std::string formatBrief(double value);

/// "41% of the limit", "3.1× over the limit".
std::string describeAgainstLimit(double magnitude, double limit);

/// "block.1 › layer_norm › Pow" for "/block.1/layer_norm/Pow".
std::string asTrail(std::string_view id);

} // namespace halfscope
