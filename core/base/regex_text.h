#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace halfscope {

inline constexpr std::string_view regexSyntax = R"(\^$.|?*+()[]{})";

/// A pattern that matches just `text`, in RE2, ECMAScript and Python alike.
inline std::string escapeRegex(std::string_view text) {
    std::string pattern;
    for (const char letter : text) {
        if (regexSyntax.find(letter) != std::string_view::npos)
            pattern += '\\';
        pattern += letter;
    }
    return pattern;
}

/// The one text that a pattern matches, if it is that simple.
inline std::optional<std::string> literalOf(std::string_view pattern) {
    constexpr std::string_view needlesslyEscaped = "/-#&~ :@";
    std::string text;
    bool isEscaped = false;
    for (const char letter : pattern) {
        const bool isSyntax = regexSyntax.find(letter) != std::string_view::npos;
        if (isEscaped ? !isSyntax && needlesslyEscaped.find(letter) == std::string_view::npos
                      : isSyntax && letter != '\\')
            return {};
        isEscaped = !isEscaped && letter == '\\';
        if (!isEscaped)
            text += letter;
    }
    return isEscaped ? std::nullopt : std::optional(text);
}

} // namespace halfscope
