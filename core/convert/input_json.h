#pragma once

// The "inputs" of a project file.

#include "core/base/json_fwd.h"
#include "core/inputs/input_choice.h"

namespace halfscope {

Json inputsToJson(const InputChoice& inputs, const std::function<std::string(const std::filesystem::path&)>& relative);
/// It may throw Json::exception.
Result<InputChoice> readInputs(const Json& json, const std::function<std::filesystem::path(const Json&)>& resolve);

} // namespace halfscope
