#pragma once

#include "core/precision/plan.h"

namespace halfscope {

enum class ScriptFormat : std::uint8_t {
    Ort,      ///< Python that converts with ONNX Runtime's own converter.
    OwnList,  ///< Our block list, with the nodes that risks block added.
    Text,     ///< The ids of the blocked nodes.
    Occ,      ///< Python that converts with onnxconverter-common.
    AutoCast, ///< A shell command for NVIDIA's AutoCast.
    Command,  ///< The same for halfscope-cli, with no need of the profile.
};

/// Fails if that tool cannot convert to the plan's format.
Result<std::string> makeScript(const Plan& plan, ScriptFormat format);

/// The halfscope-cli command, with `blocks` as its rules.
std::string commandScript(const Plan& plan, const BlockList& blocks);

/// The flags with which halfscope-cli plans as `options` say, block list and pins aside.
std::vector<std::string> flagsFor(const PlanOptions& options);

} // namespace halfscope
