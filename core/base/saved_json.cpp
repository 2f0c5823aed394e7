#include "core/base/saved_json.h"

#include "core/base/json_numbers.h"
#include "core/base/text.h"

namespace halfscope {

namespace {

std::string reasonOf(const Json::exception& error) {
    const std::string_view what = error.what();
    return printable(what.substr(what.find(' ') + 1, 200));
}

/// Copying or printing a value recurses, so deep nesting would overflow the stack.
bool isTooDeep(const Json& json, int levelsLeft = 200) {
    if (!json.is_structured())
        return false;
    return levelsLeft == 0 ||
           std::ranges::any_of(json, [&](const Json& item) { return isTooDeep(item, levelsLeft - 1); });
}

} // namespace

Result<Json> parseJson(std::string_view text) try {
    Json json = Json::parse(text);
    if (isTooDeep(json))
        return fail("its JSON is nested far too deeply");
    return json;
} catch (const Json::exception& error) {
    return fail("it is not valid JSON: {}", reasonOf(error));
}

Json SavedFormat::header() const {
    return {{"format", tag}, {"version", version}};
}

Result<Json> SavedFormat::parse(std::string_view text) const {
    if (!trimmed(text).starts_with('{'))
        return fail("it is not a Halfscope {}", noun);
    try {
        Json json = Json::parse(text);
        if (isTooDeep(json))
            return fail("the {} is damaged: it is nested far too deeply", noun);
        if (const std::string found = json.value("format", ""); found != tag)
            return fail("it is not a Halfscope {}{}", noun, found.empty() ? "" : " but a " + printable(found));
        if (const int found = wholeNumber<int>(json.at("version")); found > version)
            return fail("it has format version {}, and this Halfscope reads up to {}; upgrade Halfscope", found,
                        version);
        return json;
    } catch (const Json::exception& error) {
        return damaged(error);
    }
}

Failure SavedFormat::damaged(const Json::exception& error) const {
    return fail("the {} is damaged: {}", noun, reasonOf(error));
}

std::string textsToJson(const std::vector<std::string>& texts) {
    return dumpJson(texts);
}

std::vector<std::string> textsFromJson(std::string_view json) {
    std::vector<std::string> texts;
    for (const Json& item : Json::parse(json, nullptr, false))
        if (item.is_string())
            texts.push_back(item.get<std::string>());
    return texts;
}

std::string dumpJson(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace halfscope
