#pragma once

#include "core/precision/plan.h"

#include <filesystem>

namespace halfscope {

enum class ScriptFormat : std::uint8_t {
    Ort,  ///< Python that converts with ONNX Runtime's own converter.
    Json, ///< Our block list, with the nodes that risks block added.
    Text, ///< The ids of the blocked nodes.
};

std::string makeScript(const Plan& plan, ScriptFormat format);
Result<> saveScript(const Plan& plan, ScriptFormat format, const std::filesystem::path& target);

} // namespace halfscope
