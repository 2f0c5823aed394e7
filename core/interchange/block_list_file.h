#pragma once

#include "core/select/block_list.h"

#include <filesystem>

namespace halfscope {

/// Reads our JSON, or what parseForeignList() takes.
/// A list saved for another model keeps the rules that still match, with a notice.
Result<LoadedBlockList> loadBlockList(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes);

std::string blockListToJson(const BlockList& list, const Model& model);
/// One name a line, quoted only where it would not read back otherwise.
std::string namesToText(const std::vector<std::string>& names);

} // namespace halfscope
