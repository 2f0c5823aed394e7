#include "core/precision/block_list_file.h"

#include "core/base/file.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/precision/foreign_lists.h"
#include "core/reader/model_file.h"

#include <array>

namespace halfscope {
namespace {

constexpr SavedFormat format{"halfscope-block-list", "block list", 1};
constexpr std::array<std::pair<Choice, const char*>, 2> choiceKeys{
    {{Choice::Block, "block"}, {Choice::Allow, "allow"}}};
constexpr std::array<std::pair<Target, const char*>, 4> targetKeys{
    {{Target::Node, "nodes"}, {Target::Scope, "scopes"}, {Target::Pattern, "patterns"}, {Target::Op, "ops"}}};

Result<LoadedBlockList> decode(const Json& json, const Model& model, const ScopeTree& scopes) {
    const Json origin = json.value("model", Json::object());
    if (origin.value("fingerprint", model.fingerprint) == model.fingerprint)
        return LoadedBlockList{readRules(json)};
    return adoptRules(readRules(json), origin.value("name", "unnamed"), model, scopes);
}

Result<LoadedBlockList> parse(std::string_view bytes, const Model& model, const ScopeTree& scopes) {
    std::string text = decodeText(bytes);
    if (trimmed(text).starts_with('{'))
        return format.read(text, [&](const Json& json) { return decode(json, model, scopes); });
    HS_ASSIGN(BlockList rules, parseForeignList(std::move(text), model));
    return LoadedBlockList{std::move(rules)};
}

} // namespace

Result<LoadedBlockList> loadBlockList(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes) {
    HS_ASSIGN(const std::string bytes, readWholeFile(path));
    HS_ASSIGN(LoadedBlockList loaded, within("cannot read " + path.string(), parse(bytes, model, scopes)));
    HS_TRY(within(path.string(), resolveRules(model, scopes, loaded.rules)));
    if (trimmed(decodeText(bytes)).empty())
        loaded.notices.push_back(path.string() + " is empty, so it blocks nothing");
    return loaded;
}

void writeRules(const BlockList& list, Json& json) {
    for (const auto& [choice, choiceKey] : choiceKeys) {
        for (const auto& [target, targetKey] : targetKeys) {
            Json& names = json[choiceKey][targetKey] = Json::array();
            for (const auto& [rule, chosen] : list)
                if (chosen == choice && rule.target == target)
                    names.push_back(rule.name);
        }
    }
}

BlockList readRules(const Json& json) {
    BlockList rules;
    for (const auto& [choice, choiceKey] : choiceKeys)
        for (const auto& [target, targetKey] : targetKeys)
            for (const std::string& name :
                 json.value(choiceKey, Json::object()).value(targetKey, std::vector<std::string>()))
                rules[{target, name}] = choice;
    return rules;
}

Result<LoadedBlockList> adoptRules(BlockList rules, std::string_view origin, const Model& model,
                                   const ScopeTree& scopes) {
    const std::size_t saved = rules.size();
    std::erase_if(rules, [&](const auto& entry) { return !matchesAnything(model, scopes, entry.first); });
    if (saved > 0 && rules.empty())
        return fail("the block list was made for another model ({}), and none of its rules matches this one",
                    printable(origin));
    const std::string notice = formatted("the block list was made for a different model ({}): {} of its {} still match",
                                         printable(origin), rules.size(), countOf(saved, "rule"));
    return LoadedBlockList{std::move(rules), {notice}};
}

std::string blockListToJson(const BlockList& list, const Model& model) {
    Json json = format.header();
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
