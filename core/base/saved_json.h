#pragma once

#include "core/base/json_fwd.h"
#include "core/base/result.h"

// With JSON_DIAGNOSTICS, GCC sees faults in the library that are not there.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <nlohmann/json.hpp>
#pragma GCC diagnostic pop

#include <string>
#include <string_view>

namespace halfscope {

/// A kind of file that we save as JSON. Every version up to `version` stays readable.
struct SavedFormat {
    std::string_view tag;
    std::string_view noun;
    int version = 1;

    /// An object that holds only the format's tag and version.
    [[nodiscard]] Json header() const;

    /// Checks the header, then calls `decode`, whose complaints about missing or mistyped keys become errors.
    template <typename Decode>
    auto read(std::string_view text, Decode decode) const -> decltype(decode(Json())) {
        HS_ASSIGN(const Json json, parse(text));
        try {
            return decode(json);
        } catch (const Json::exception& error) {
            return damaged(error);
        }
    }

private:
    [[nodiscard]] Result<Json> parse(std::string_view text) const;
    [[nodiscard]] Failure damaged(const Json::exception& error) const;
};

/// The error gives the line, and names a comment or a code fence. A key that an object has twice is an error too.
Result<Json> parseJson(std::string_view text);

/// Fails if `object` has another key, since a mistyped one would change nothing and say nothing. Keys that start with
/// '_' are the user's notes. `place` is what the error calls the object.
Result<> checkKeys(const Json& object, std::string_view place, std::initializer_list<std::string_view> known);

/// The same for the object at `key` in `parent`, if there is one.
Result<> checkKeysAt(const Json& parent, const char* key, std::initializer_list<std::string_view> known);

/// Null for a number that JSON has no place for.
inline Json finiteOrNull(double number) {
    return std::isfinite(number) ? Json(number) : Json();
}

inline Json textOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// Never throws on names that are not UTF-8. A negative `indent` gives one line.
std::string dumpJson(const Json& json, int indent = -1);

} // namespace halfscope
