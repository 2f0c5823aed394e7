#pragma once

// JSON for those who only pass it on. The library's own header adds seconds to the build of a file.

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace halfscope {

using Json = nlohmann::json;

std::string textsToJson(const std::vector<std::string>& texts);
/// The strings of a JSON list. None if it is anything else.
std::vector<std::string> textsFromJson(std::string_view json);

} // namespace halfscope
