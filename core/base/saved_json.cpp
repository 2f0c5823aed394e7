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
bool isTooDeep(std::string_view text) {
    constexpr int deepest = 200;
    int depth = 0;
    bool isInString = false;
    for (std::size_t at = 0; at < text.size() && depth <= deepest; ++at) {
        const char letter = text[at];
        at += isInString && letter == '\\' ? 1 : 0;
        isInString = isInString != (letter == '"');
        depth += isInString ? 0 : int{letter == '[' || letter == '{'} - int{letter == ']' || letter == '}'};
    }
    return depth > deepest;
}

} // namespace

Result<Json> parseJson(std::string_view text) try {
    if (isTooDeep(text))
        return fail("its JSON is nested far too deeply");
    return Json::parse(text);
} catch (const Json::exception& error) {
    return fail("it is not valid JSON: {}", reasonOf(error));
}

Json SavedFormat::header() const {
    return {{"format", tag}, {"version", version}};
}

Result<Json> SavedFormat::parse(std::string_view text) const {
    const std::string decoded = decodeText(text);
    if (!trimmed(decoded).starts_with('{'))
        return fail("it is not a Halfscope {}", noun);
    if (isTooDeep(decoded))
        return fail("the {} is damaged: it is nested far too deeply", noun);
    try {
        Json json = Json::parse(decoded);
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

std::string dumpJson(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace halfscope
