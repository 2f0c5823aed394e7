#include "core/select/name_patterns.h"

#include "core/base/text.h"

#include <absl/strings/str_replace.h>
#include <re2/filtered_re2.h>

namespace halfscope {
namespace {

/// RE2's literals are in Unicode's lower case. Texts are compared by their ASCII alone, which needs no tables and can
/// only let too many through. The Kelvin sign and the long s are the two other letters whose case is an ASCII one.
std::string lowerAscii(std::string_view text) {
    std::string ascii = lowerCase(absl::StrReplaceAll(text, {{"\xE2\x84\xAA", "k"}, {"\xC5\xBF", "s"}}));
    std::erase_if(ascii, [](char letter) { return static_cast<unsigned char>(letter) > 0x7F; });
    return ascii;
}

/// Finds which of many literals a text holds, by a trie. RE2 leaves that part to its caller.
class LiteralFinder {
public:
    explicit LiteralFinder(const std::vector<std::string>& literals) {
        for (std::size_t index = 0; index < literals.size(); ++index) {
            std::size_t state = 0;
            for (const char letter : lowerAscii(literals[index]))
                state = m_edges.try_emplace(edge(state, letter), m_edges.size() + 1).first->second;
            m_endingAt.resize(m_edges.size() + 1);
            m_endingAt[state].push_back(static_cast<int>(index));
        }
    }

    [[nodiscard]] std::vector<int> findIn(std::string_view name) const {
        const std::string text = lowerAscii(name);
        std::vector<int> found = m_endingAt.front();
        for (std::size_t start = 0; start < text.size(); ++start) {
            std::size_t state = 0;
            for (const char letter : std::string_view(text).substr(start)) {
                const auto next = m_edges.find(edge(state, letter));
                if (next == m_edges.end())
                    break;
                state = next->second;
                found.insert(found.end(), m_endingAt[state].begin(), m_endingAt[state].end());
            }
        }
        sortUnique(found);
        return found;
    }

private:
    static std::uint64_t edge(std::size_t state, char letter) {
        return (std::uint64_t{state} << 8U) | static_cast<unsigned char>(letter);
    }

    std::unordered_map<std::uint64_t, std::size_t> m_edges;
    std::vector<std::vector<int>> m_endingAt{1}; ///< By state, the literals that end there.
};

} // namespace

std::vector<Matches> matchPatterns(const Model& model, std::span<const std::string_view> patterns, PatternSpan span) {
    std::vector<Matches> matches(patterns.size());
    re2::FilteredRE2 filter;
    std::vector<std::size_t> indexOf; // By the filter's numbers, which skip the invalid patterns.
    for (std::size_t index = 0; index < patterns.size(); ++index) {
        if (int number = 0; filter.Add(patterns[index], RE2::Quiet, &number) == RE2::NoError)
            indexOf.push_back(index);
        else
            matches[index] = fail("'{}' is not a valid regular expression: {}", printable(patterns[index]),
                                  RE2(patterns[index], RE2::Quiet).error());
    }
    if (indexOf.empty())
        return matches;
    std::vector<std::string> literals;
    filter.Compile(&literals);
    const LiteralFinder finder(literals);

    const RE2::Anchor anchor = span == PatternSpan::Whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED;
    std::vector<int> possible;
    const auto tryText = [&](NodeId node, std::string_view text) {
        filter.AllPotentials(finder.findIn(text), &possible);
        for (const int number : possible)
            if (std::vector<NodeId>& nodes = *matches[indexOf[number]];
                (nodes.empty() || nodes.back() != node) &&
                filter.GetRE2(number).Match(text, 0, text.size(), anchor, nullptr, 0))
                nodes.push_back(node);
    };
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        tryText(id, node.id);
        if (node.name != node.id && (span == PatternSpan::Part || !node.name.empty()))
            tryText(id, node.name);
    }
    return matches;
}

} // namespace halfscope
