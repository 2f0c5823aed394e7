#pragma once

#include "core/convert/conversion.h"

namespace halfscope {

enum class ScriptFormat : std::uint8_t {
    Ort,      ///< Python that converts with ONNX Runtime's own converter.
    OwnList,  ///< Our block list, with the nodes that risks block added.
    Text,     ///< The ids of the blocked nodes.
    Occ,      ///< Python that converts with onnxconverter-common.
    AutoCast, ///< A shell command for NVIDIA's AutoCast.
    Command,  ///< The same for halfscope-cli, with no need of the profile.
};

/// Only our own command carries fusions; the other formats are for the model without them. Fails if that tool cannot
/// convert to the plan's format.
Result<std::string> makeScript(const Conversion& conversion, ScriptFormat format);
Result<> saveScript(const Conversion& conversion, ScriptFormat format, const std::filesystem::path& path);

} // namespace halfscope
