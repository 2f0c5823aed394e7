#include "core/base/saved_json.h"

#include "core/base/json_numbers.h"
#include "core/base/text.h"

#include <set>

namespace halfscope {

namespace {

std::string reasonOf(const Json::exception& error) {
    const std::string_view what = error.what();
    return printable(what.substr(what.find(' ') + 1, 200));
}

/// What people put around JSON or into it, if the parser stopped at such a thing.
std::optional<std::string> describeWrapping(std::string_view text, std::size_t stop) {
    const auto lineAt = [&](std::size_t at) { return 1 + std::ranges::count(text.substr(0, at), '\n'); };
    const std::string_view rest = text.substr(std::min(stop, text.size()));
    if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#'))
        return formatted("line {} has a comment, which JSON does not allow; remove it", lineAt(stop));
    const std::size_t start = text.find_first_of("{[");
    const std::size_t fence = std::min(text.find("```"), text.find("~~~"));
    if (fence != std::string_view::npos && (fence < start || fence == stop))
        return formatted("line {} has a Markdown code fence; keep only what is inside the fence", lineAt(fence));
    if (start != std::string_view::npos && stop < start)
        return formatted("other text stands before the JSON, which starts on line {}; remove it", lineAt(start));
    return {};
}

/// Finds the first fault in a text, those too that the library would let pass.
class JsonChecker final : public Json::json_sax_t {
public:
    explicit JsonChecker(std::string_view text) : m_text(text) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }

    bool key(string_t& name) override {
        if (!m_keys.back().insert(name).second && !name.starts_with('_'))
            fault = formatted("the key '{}' stands twice in one object, and only one would count", printable(name));
        return fault.empty();
    }

    bool parse_error(std::size_t read, const std::string& /*token*/, const Json::exception& error) override {
        fault = describeWrapping(m_text, read - 1).value_or(reasonOf(error));
        return false;
    }

    std::string fault;

private:
    bool enter() {
        // Copying or printing a value recurses, so deep nesting would overflow the stack.
        constexpr std::size_t deepest = 200;
        m_keys.emplace_back();
        if (m_keys.size() > deepest)
            fault = "it is nested far too deeply";
        return fault.empty();
    }

    bool leave() {
        m_keys.pop_back();
        return true;
    }

    std::string_view m_text;
    std::vector<std::set<std::string>> m_keys; ///< For each open object or list.
};

Result<Json> parseChecked(std::string_view text) {
    JsonChecker checker(text);
    if (!Json::sax_parse(text, &checker))
        return Failure(Error{checker.fault});
    return Json::parse(text);
}

} // namespace

Result<Json> parseJson(std::string_view text) {
    return within("it is not valid JSON", parseChecked(text));
}

Result<> checkKeys(const Json& object, std::string_view place, std::initializer_list<std::string_view> known) {
    if (!object.is_object())
        return fail("{} must be an object, in braces", place);
    for (const auto& [key, value] : object.items()) {
        if (std::ranges::find(known, key) != known.end() || key.starts_with('_'))
            continue;
        std::string hint = suggestNear(key, known);
        if (hint.empty())
            hint = formatted(" Its keys are {}; one that starts with '_' is a note.",
                             join(std::vector<std::string>(known.begin(), known.end()), ", "));
        return fail("'{}' is no key of {}.{}", printable(key), place, hint);
    }
    return {};
}

Result<> checkKeysAt(const Json& parent, const char* key, std::initializer_list<std::string_view> known) {
    return parent.contains(key) ? checkKeys(parent[key], formatted("'{}'", key), known) : Result<>();
}

Json SavedFormat::header() const {
    return {{"format", tag}, {"version", version}};
}

Result<Json> SavedFormat::parse(std::string_view text) const {
    if (!trimmed(text).starts_with('{') && text.find("\"format\"") == std::string_view::npos)
        return fail("it is not a Halfscope {}", noun);
    HS_ASSIGN(Json json, within(formatted("the {} is damaged", noun), parseChecked(text)));
    try {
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
