#include "core/interchange/python_lists.h"

#include "core/base/text.h"
#include "core/interchange/quoting.h"

#include <re2/re2.h>

#include <set>

namespace halfscope {
namespace {

struct Token {
    enum class Kind : std::uint8_t { Word, Quoted, Sign, End };

    Kind kind = Kind::End; ///< `End` is that of a statement.
    std::string text;
    int line = 0;

    [[nodiscard]] bool isSign(std::string_view signs) const {
        return kind == Kind::Sign && text.size() == 1 && signs.find(text) != std::string_view::npos;
    }
    [[nodiscard]] bool is(std::string_view wanted) const { return kind != Kind::Quoted && text == wanted; }
};

bool isListName(std::string_view word) {
    return word == "node_block_list" || word == "op_block_list" || word == "output_block_list";
}

/// The runtime's dump puts each name on a line between single quotes, and escapes nothing.
std::optional<std::string_view> dumpedName(std::string_view line, const Model& model) {
    if (line.size() <= 3 || !line.starts_with('\'') || !line.ends_with("',"))
        return {};
    const std::string_view name = line.substr(1, line.size() - 3);
    return model.nodeById.contains(name) ? std::optional(name) : std::nullopt;
}

/// Takes the next token off a line. The text may be a log, with prose around the code, so nothing here is an error.
Token takeToken(std::string_view& line) {
    std::string_view rest = line;
    if (const Result<std::optional<std::string>> quoted = takeQuoted(rest); quoted && *quoted) {
        line = rest;
        return {Token::Kind::Quoted, **quoted};
    }
    static const RE2 wordOrSign(R"((\w+)|([-+*|&=!<>:]=|\C))", RE2::Latin1);
    std::string word;
    std::string sign;
    RE2::Consume(&line, wordOrSign, &word, &sign);
    return word.empty() ? Token{Token::Kind::Sign, sign} : Token{Token::Kind::Word, word};
}

std::vector<Token> tokensOf(std::string_view text, const Model& model) {
    std::vector<Token> tokens{{}};
    std::string_view longQuote; // The three quotes that opened a string of several lines.
    int number = 0;
    for (std::string_view line : split(text, '\n')) {
        ++number;
        while (!(line = trimmed(line)).empty() && (!longQuote.empty() || !line.starts_with('#'))) {
            if (!longQuote.empty()) {
                const std::size_t end = line.find(longQuote);
                line = end == std::string_view::npos ? "" : line.substr(end + longQuote.size());
                longQuote = end == std::string_view::npos ? longQuote : "";
            } else if (const std::optional<std::string_view> name = dumpedName(line, model)) {
                tokens.push_back({Token::Kind::Quoted, std::string(*name), number});
                line = ",";
            } else if (line.starts_with(R"(""")") || line.starts_with("'''")) {
                longQuote = line.substr(0, 3);
                line.remove_prefix(3);
                tokens.push_back({Token::Kind::Sign, std::string(longQuote), number});
            } else {
                tokens.emplace_back(takeToken(line)).line = number;
            }
        }
        if (tokens.back().is("\\"))
            tokens.pop_back();
        else
            tokens.push_back({.line = number});
    }
    return tokens;
}

class ListReader {
public:
    explicit ListReader(std::vector<Token> tokens) : m_tokens(std::move(tokens)) {}

    /// Settings end at `lastLine`. Below it a script of ours passes the lists on in its own ways, and must set none.
    Result<> read(int lastLine) {
        while (m_at < m_tokens.size()) {
            const Token& before = m_tokens[m_at - 1];
            const Token& token = m_tokens[m_at++];
            m_depth = std::max(m_depth + (token.isSign("([{") ? 1 : 0) - (token.isSign(")]}") ? 1 : 0), 0);
            if (token.is("import")) // The code in a log starts so, whatever brackets the prose left open.
                m_depth = 0;
            if (!isListName(token.text) || (token.line > lastLine && (m_depth > 0 || before.kind != Token::Kind::End)))
                continue;
            if (token.kind == Token::Kind::Quoted || token.line > lastLine || !readUse(before, token.text))
                return fail("line {}: {} is set or changed by more than a plain list of quoted names, and scripts are "
                            "never run; write all of its names in one list",
                            token.line, token.text);
            if (m_isCutShort)
                return fail("{} is not closed; the text is cut short", token.text);
        }
        return {};
    }

    struct List {
        std::vector<std::string> names;
        int changes = 0; ///< The statements that added or would drop names.
    };

    std::map<std::string, List> lists;

private:
    [[nodiscard]] const Token& peek() const { return m_tokens[std::min(m_at, m_tokens.size() - 1)]; }

    bool take(std::string_view text) {
        const bool isNext = peek().is(text);
        m_at += isNext ? 1 : 0;
        return isNext;
    }

    void skipLineEnds() {
        while (m_at < m_tokens.size() && peek().kind == Token::Kind::End)
            ++m_at;
    }

    /// Whether all that the text does with the list here is understood.
    bool readUse(const Token& before, const std::string& name) {
        if (m_depth == 0 && !before.is("in") && take(":")) // A type.
            while (peek().kind != Token::Kind::End && !peek().is("="))
                ++m_at;
        if (take("=") || take("+="))
            return (m_depth > 0 || !before.is(",")) && readValue(name);
        const bool isArgument = m_depth > 0 && (peek().isSign(",)") || peek().kind == Token::Kind::End);
        return lists.contains(name) && (isArgument || before.is("in"));
    }

    /// A sum of lists, and nothing after it.
    bool readValue(const std::string& name) {
        std::vector<std::string> names;
        bool hasList = false;
        do {
            if (m_depth > 0)
                skipLineEnds();
            if (peek().isSign("[({")) {
                hasList = true;
                if (!readLiteral(names))
                    return m_isCutShort;
            } else if (const std::string variable = readVariable(); variable.ends_with("DEFAULT_OP_BLOCK_LIST")) {
                hasList = true;
            } else if (variable != "None" && (variable != name || !lists.contains(name))) {
                return false;
            }
            if (m_depth > 0)
                skipLineEnds();
        } while (take("+"));
        if (hasList) {
            List& list = lists[name];
            list.names.insert(list.names.end(), names.begin(), names.end());
            list.changes += list.names.empty() ? 0 : 1;
        }
        return peek().kind == Token::Kind::End || peek().isSign(m_depth > 0 ? ",)" : ";");
    }

    /// "float16.DEFAULT_OP_BLOCK_LIST". Empty if no name comes next.
    std::string readVariable() {
        std::vector<std::string> parts;
        do {
            if (peek().kind != Token::Kind::Word)
                return {};
            parts.push_back(m_tokens[m_at++].text);
        } while (take("."));
        return join(parts, ".");
    }

    bool readLiteral(std::vector<std::string>& names) {
        ++m_at;
        for (bool isSeparated = true;; isSeparated = take(",")) {
            skipLineEnds();
            m_isCutShort = m_at >= m_tokens.size();
            if (peek().isSign("])}")) {
                ++m_at;
                return true;
            }
            if (peek().kind != Token::Kind::Quoted || !isSeparated) // Python would join two names with no comma.
                return false;
            names.push_back(m_tokens[m_at++].text);
            skipLineEnds();
        }
    }

    std::vector<Token> m_tokens; ///< They start and end with `End`.
    std::size_t m_at = 1;
    int m_depth = 0; ///< Of brackets, outside the lists.
    bool m_isCutShort = false;
};

/// People copy the converter's defaults into that list, so an op type that the model lacks is no error.
void blockOps(const std::vector<std::string>& ops, const Model& model, LoadedBlockList& loaded) {
    std::set<std::string_view> used;
    for (const Node& node : model.nodes)
        used.insert(node.op);
    std::vector<std::string> lacking;
    for (const std::string& op : ops) {
        if (used.contains(op))
            loaded.rules[{RuleKind::Op, op}] = Choice::Block;
        else
            lacking.push_back(printable(op));
    }
    if (!lacking.empty())
        loaded.notices.push_back("op_block_list names op types that this model does not have: " + join(lacking, ", "));
}

} // namespace

bool mentionsPythonList(std::string_view text) {
    return RE2::PartialMatch(text, RE2(R"((?m)^[^#\n]*\b(node|output|op)_block_list\b)", RE2::Latin1));
}

Result<LoadedBlockList> parsePythonLists(std::string_view text, const Model& model) {
    const std::string_view settings = text.substr(0, text.find("\n# End of settings."));
    ListReader reader(tokensOf(text, model));
    HS_TRY(reader.read(1 + static_cast<int>(std::ranges::count(settings, '\n'))));
    if (reader.lists.empty())
        return fail("it names a block list of Python's, but never sets one");

    LoadedBlockList loaded;
    for (const auto& [name, list] : reader.lists)
        if (list.changes > 1)
            loaded.notices.push_back(formatted(
                "{} is set in {} places. The script is not run, so the names of all are blocked", name, list.changes));
    for (const std::string& name : reader.lists["node_block_list"].names)
        loaded.rules[{RuleKind::Node, name}] = Choice::Block;
    blockProducers(reader.lists["output_block_list"].names, model, loaded.rules);
    blockOps(reader.lists["op_block_list"].names, model, loaded);
    return loaded;
}

void blockProducers(const std::vector<std::string>& tensors, const Model& model, BlockList& rules) {
    const std::set<std::string_view> wanted(tensors.begin(), tensors.end());
    std::set<std::string_view> missing = wanted;
    for (const Value& value : model.values) {
        if (value.producer != none<NodeId> && wanted.contains(value.name)) {
            rules[{RuleKind::Node, model.nodes[value.producer].id}] = Choice::Block;
            missing.erase(value.name);
        }
    }
    for (const std::string_view name : missing)
        rules[{RuleKind::Node, std::string(name)}] = Choice::Block;
}

} // namespace halfscope
