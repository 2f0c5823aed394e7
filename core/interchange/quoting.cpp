#include "core/interchange/quoting.h"

#include "core/base/text.h"

#include <array>
#include <charconv>

namespace halfscope {

namespace {

/// Takes an escape that we know off the front of `line`. Any other backslash is text, as in a Windows path.
std::optional<char> takeEscape(std::string_view& line) {
    for (const std::string_view start : {"\\x", "\\udc"}) {
        unsigned char byte = 0;
        const std::string_view digits = line.starts_with(start) ? line.substr(start.size(), 2) : "";
        if (digits.size() == 2 && std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr ==
                                      digits.data() + digits.size()) {
            line.remove_prefix(start.size() + 2);
            return static_cast<char>(byte);
        }
    }
    if (!line.starts_with("\\\\") && !line.starts_with("\\\"") && !line.starts_with("\\'"))
        return {};
    const char letter = line[1];
    line.remove_prefix(2);
    return letter;
}

} // namespace

std::string pythonString(std::string_view text) {
    const bool isValid = isUtf8(text);
    std::string literal = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\')
            literal += {'\\', letter};
        else if (byte < ' ' || byte == 0x7F)
            literal += formatted("\\x{:02x}", byte);
        else if (byte > 0x7F && !isValid)
            literal += formatted("\\udc{:02x}", byte);
        else
            literal += letter;
    }
    return literal + '"';
}

Result<std::optional<std::string>> takeQuoted(std::string_view& line) {
    // Word processors curl the quotes.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> quotes{
        {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};
    for (const auto& [open, close] : quotes) {
        if (!line.starts_with(open))
            continue;
        std::string text;
        for (line.remove_prefix(open.size()); !line.starts_with(close);) {
            if (line.empty())
                return fail("a quote is not closed");
            const std::optional<char> escaped = takeEscape(line);
            text += escaped ? *escaped : line.front();
            line.remove_prefix(escaped ? 0 : 1);
        }
        line.remove_prefix(close.size());
        return text;
    }
    return std::nullopt;
}

std::string shellWord(std::string_view text) {
    constexpr std::string_view harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@";
    if (!text.empty() && text.find_first_not_of(harmless) == std::string_view::npos)
        return std::string(text);
    std::string word = "'";
    for (const char letter : text)
        word += letter == '\'' ? R"('\'')" : std::string(1, letter);
    return word + "'";
}

Result<std::vector<std::string>> shellWords(std::string_view text) {
    std::vector<std::string> words;
    bool isInWord = false;
    char quote = 0;
    const auto word = [&]() -> std::string& {
        return std::exchange(isInWord, true) ? words.back() : words.emplace_back();
    };
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        const std::string_view rest = text.substr(at + 1);
        const bool continues = trimmed(rest.substr(0, rest.find('\n'))).empty();
        const bool startsComment = quote == 0 && letter == '#' && !isInWord;
        if (startsComment || (letter == '\\' && quote != '\'' && continues)) {
            at = std::min(text.find('\n', at), text.size());
        } else if (letter == '\\' && (quote == 0 || (quote == '"' && rest.find_first_of("\"\\$`") == 0))) {
            word() += text[++at];
        } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
            quote = quote == 0 ? letter : '\0';
            word();

        } else if (quote == 0 && trimmed({&letter, 1}).empty()) {
            isInWord = false;
        } else {
            word() += letter;
        }
    }
    if (quote != 0)
        return fail("a quote is not closed");
    return words;
}

} // namespace halfscope
