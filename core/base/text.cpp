#include "core/base/text.h"

#include "core/base/formatted.h"
#include "core/base/id_vector.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <simdutf.h>

namespace halfscope {
namespace {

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
        const std::size_t valid = simdutf::validate_utf8_with_errors(text.data(), text.size()).count;
        const std::string_view piece = text.substr(0, std::max<std::size_t>(valid, 1));
        for (const char letter : piece) {
            const auto byte = static_cast<unsigned char>(letter);
            if (valid == 0 || byte < ' ' || byte == 0x7F)
                shown += formatted("\\x{:02x}", byte);
            else
                shown += letter;
        }
        text.remove_prefix(piece.size());
    }
    return shown;
}

bool isUtf8(std::string_view text) {
    return simdutf::validate_utf8(text.data(), text.size());
}

std::size_t characterCount(std::string_view text) {
    return simdutf::count_utf8(text.data(), text.size());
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
