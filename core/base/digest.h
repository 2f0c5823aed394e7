#pragma once

#include <string>
#include <string_view>

namespace halfscope {

/// Sixteen hexadecimal digits that tell contents apart. They guard against accidents, and not against forgery.
std::string digestOf(std::string_view bytes);

} // namespace halfscope
