#pragma once

#include <format>
#include <string>

namespace halfscope {

std::string formatErased(std::string_view pattern, std::format_args arguments);

/// std::format, with its machinery compiled once. Inline, that adds seconds to the build of every file.
template <typename... Arguments>
[[nodiscard]] std::string formatted(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
    return formatErased(pattern.get(), std::make_format_args(arguments...));
}

} // namespace halfscope
