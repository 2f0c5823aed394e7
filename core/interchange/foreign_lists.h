// Block lists in text that is not our JSON. It is parsed, and never run.
#pragma once

#include "core/select/block_list.h"

namespace halfscope {

/// Reads a converter's Python script, ONNX Runtime's overflow dump, a command for AutoCast or halfscope-cli, or else
/// node names: one a line, or quoted and between commas.
Result<LoadedBlockList> parseForeignList(std::string text, const Model& model);

} // namespace halfscope
