#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace halfscope {

/// "3.4 GB", in decimal units as file managers show them.
std::string formatBytes(std::uint64_t bytes);

/// "13,245".
std::string formatCount(std::uint64_t count);

/// "1 node", "13,245 nodes".
std::string countOf(std::uint64_t count, std::string_view noun);

/// Whole digits for everyday sizes, else four significant ones: "65504", "0.125", "3.403e+38".
std::string formatNumber(double value);

std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);

/// Valid UTF-8 on one line: control characters and stray bytes become `\xNN`.
std::string printable(std::string_view text);

bool isUtf8(std::string_view text);
std::size_t characterCount(std::string_view text);

/// " Did you mean 'a' or 'b'?", or nothing when no candidate is near.
std::string suggestNear(std::string_view wanted, std::span<const std::string_view> candidates);

} // namespace halfscope
