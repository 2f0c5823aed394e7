#include "core/base/text.h"

#include "core/base/formatted.h"
#include "core/base/id_vector.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace halfscope {
namespace {

/// The length of the UTF-8 character that starts `text`, or 0 if it is malformed.
std::size_t characterLength(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80)
        return 1;
    const std::size_t length = 2U + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length)
        return 0;
    char32_t code = lead & (0x7FU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (next & 0x3F);
    }
    constexpr std::array<char32_t, 5> shortest{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < shortest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

void appendUtf8(std::string& text, char32_t code) {
    const int trailing = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    constexpr std::array<char32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(leads[trailing] | code >> (6 * trailing));
    for (int index = trailing - 1; index >= 0; --index)
        text += static_cast<char>(0x80 | (code >> (6 * index) & 0x3F));
}

std::string fromUtf16(std::string_view bytes, bool bigEndian) {
    const auto unit = [&](std::size_t at) -> char32_t {
        const auto first = static_cast<unsigned char>(bytes[at]);
        const auto second = static_cast<unsigned char>(bytes[at + 1]);
        return bigEndian ? first << 8 | second : second << 8 | first;
    };
    std::string text;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t code = unit(at);
        if (code >= 0xD800 && code < 0xDC00 && at + 3 < bytes.size()) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
        }
        appendUtf8(text, code);
    }
    return text;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
    // Node names share long beginnings and endings, which cost nothing.
    const auto head = static_cast<std::size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
    from.remove_prefix(head);
    to.remove_prefix(head);
    for (; !from.empty() && to.ends_with(from.back()); to.remove_suffix(1))
        from.remove_suffix(1);
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string formatBytes(std::uint64_t bytes) {
    if (bytes < 1000)
        return formatted("{} B", bytes);
    constexpr std::array units{"kB", "MB", "GB", "TB"};
    double size = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; size >= 999.95 && unit + 1 < units.size(); ++unit)
        size /= 1000;
    return formatted("{:.1f} {}", size, units[unit]);
}

std::string formatCount(std::uint64_t count) {
    std::string text = std::to_string(count);
    for (std::size_t end = text.size(); end > 3; end -= 3)
        text.insert(end - 3, ",");
    return text;
}

std::string countOf(std::uint64_t count, std::string_view noun) {
    return formatted("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatNumber(double value) {
    const bool everyday = std::abs(value) >= 1000 && std::abs(value) < 1e7;
    return everyday ? formatted("{:.0f}", value) : formatted("{:.4g}", value);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        if (&part != parts.data())
            text += separator;
        text += part;
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    constexpr std::string_view noBreakSpace = "\xC2\xA0";
    while (!text.empty() && (blanks.find(text.front()) != std::string_view::npos || text.starts_with(noBreakSpace)))
        text.remove_prefix(text.starts_with(noBreakSpace) ? 2 : 1);
    while (!text.empty() && (blanks.find(text.back()) != std::string_view::npos || text.ends_with(noBreakSpace)))
        text.remove_suffix(text.ends_with(noBreakSpace) ? 2 : 1);
    return text;
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return lower;
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
        return std::string(text);
    std::string shown;
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const std::size_t length = lead < ' ' || lead == 0x7F ? 0 : characterLength(text);
        shown += length == 0 ? formatted("\\x{:02x}", lead) : std::string(text.substr(0, length));
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return shown;
}

std::string decodeText(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return fromUtf16(bytes.substr(2), bytes.front() == '\xFE');
    return std::string(bytes.starts_with("\xEF\xBB\xBF") ? bytes.substr(3) : bytes);
}

std::string suggestNear(std::string_view wanted, std::span<const std::string_view> candidates) {
    constexpr std::size_t mostShown = 3;
    const std::string typed = lowerCase(wanted);
    const std::size_t farthest = std::max<std::size_t>(2, typed.size() / 3);
    std::vector<std::pair<std::size_t, std::string_view>> ranked;
    for (const std::string_view candidate : candidates) {
        const std::string lower = lowerCase(candidate);
        const std::size_t gap = std::max(lower.size(), typed.size()) - std::min(lower.size(), typed.size());
        if (typed.size() > 2 && lower.find(typed) != std::string::npos)
            ranked.emplace_back(gap, candidate);
        else if (const std::size_t distance = gap > farthest ? gap : editDistance(typed, lower); distance <= farthest)
            ranked.emplace_back(distance, candidate);
    }
    sortUnique(ranked);
    ranked.resize(std::min(ranked.size(), mostShown));
    std::vector<std::string> shown;
    shown.reserve(ranked.size());
    for (const auto& [distance, name] : ranked)
        shown.push_back(formatted("'{}'", printable(name)));
    return shown.empty() ? "" : formatted(" Did you mean {}?", join(shown, " or "));
}

} // namespace halfscope
