#pragma once

#include "core/precision/block_list.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

namespace halfscope {

struct LoadedBlockList {
    BlockList rules;
    std::vector<std::string> notices;
};

/// Reads our JSON, or what parseForeignList() takes.
/// A list saved for another model keeps the rules that still match, with a notice.
Result<LoadedBlockList> loadBlockList(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes);

/// The "block" and "allow" keys, which project files have too. Reading throws Json::exception on wrong types.
void writeRules(const BlockList& list, nlohmann::json& json);
BlockList readRules(const nlohmann::json& json);

/// Drops the rules that match nothing in a model that they were not made for, and says what is left.
Result<LoadedBlockList> adoptRules(BlockList rules, std::string_view origin, const Model& model,
                                   const ScopeTree& scopes);

std::string blockListToJson(const BlockList& list, const Model& model);
/// One name a line, quoted only where it would not read back otherwise.
std::string namesToText(const std::vector<std::string>& names);

} // namespace halfscope
