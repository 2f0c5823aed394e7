#include "core/interchange/block_list_file.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/convert/rule_json.h"
#include "core/interchange/foreign_lists.h"
#include "core/model/model_file.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

constexpr SavedFormat blockListFormat{"halfscope-block-list", "block list", 1};

Result<LoadedBlockList> decode(const Json& json, const Model& model, const ScopeTree& scopes) {
    HS_TRY(checkKeys(json, "a block list", {"format", "version", "model", "block", "allow"}));
    HS_TRY(checkKeysAt(json, "model", {"name", "fingerprint"}));
    HS_ASSIGN(BlockList rules, readRules(json));
    const Json origin = json.value("model", Json::object());
    if (origin.value("fingerprint", model.fingerprint) == model.fingerprint)
        return LoadedBlockList{std::move(rules)};
    return adoptRules(std::move(rules), origin.value("name", "unnamed"), model, scopes);
}

Result<LoadedBlockList> parseBlockList(const std::string& text, const Model& model, const ScopeTree& scopes) {
    if (trimmed(text).starts_with('{') || RE2::PartialMatch(text, R"((?m)^[^#\n]*"format"\s*:\s*"halfscope-)"))
        return blockListFormat.read(text, [&](const Json& json) { return decode(json, model, scopes); });
    return parseForeignList(text, model);
}

} // namespace

Result<LoadedBlockList> loadBlockList(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes) {
    HS_ASSIGN(const std::string text, readText(path));
    HS_ASSIGN(LoadedBlockList loaded, within("cannot read " + path.string(), parseBlockList(text, model, scopes)));
    HS_TRY(within(path.string(), resolveRules(model, scopes, loaded.rules)));
    if (trimmed(text).empty())
        loaded.notices.push_back(path.string() + " is empty, so it blocks nothing");
    return loaded;
}

std::string blockListToJson(const BlockList& list, const Model& model) {
    Json json = blockListFormat.header();
    json["model"] = {{"name", model.file->path().filename().string()}, {"fingerprint", model.fingerprint}};
    writeRules(list, json);
    return dumpJson(json, 2) + "\n";
}

std::string namesToText(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names)
        text += (trimmed(name) != name || name.starts_with('{') ? dumpJson(name) : name) + "\n";
    return text;
}

} // namespace halfscope
