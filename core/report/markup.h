#pragma once

#include <string>
#include <string_view>

namespace halfscope {

/// Any bytes as the text of an HTML or SVG element.
std::string asMarkup(std::string_view text);

} // namespace halfscope
