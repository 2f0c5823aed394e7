#include "core/interchange/foreign_lists.h"

#include "core/base/regex_text.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/interchange/python_lists.h"
#include "core/interchange/quoting.h"

#include <re2/re2.h>

namespace halfscope {

namespace {

/// Where a comment starts, from `from` on. A '#' within a word is a part of it, as in the id "add#2".
std::size_t findComment(std::string_view line, std::size_t from = 0) {
    const auto isBlank = [&](std::size_t at) { return at >= line.size() || line[at] == ' ' || line[at] == '\t'; };
    std::size_t at = line.find('#', from);
    while (at != std::string_view::npos && !isBlank(at - 1) && !isBlank(at + 1))
        at = line.find('#', at + 1);
    return at;
}

/// The node that the rest of a line names. An id may itself hold commas, quotes, brackets or '#'.
std::optional<std::string_view> wholeIdOn(std::string_view line, const Model& model) {
    const bool isDumped = line.size() > 3 && line.starts_with('\'') && line.ends_with("',");
    if (const std::string_view whole = isDumped ? line.substr(1, line.size() - 3) : line;
        model.nodeById.contains(whole))
        return whole;
    std::optional<std::string_view> longest;
    for (std::size_t at = findComment(line); at != std::string_view::npos; at = findComment(line, at + 1))
        if (const std::string_view id = trimmed(line.substr(0, at)); model.nodeById.contains(id))
            longest = id;
    return longest;
}

Result<std::vector<std::string>> namesOn(std::string_view line, const Model& model) {
    std::vector<std::string> names;
    while (!(line = trimmed(line)).empty()) {
        if (const std::optional<std::string_view> id = wholeIdOn(line, model)) {
            names.emplace_back(*id);
            break;
        }
        if (line.front() == '#')
            break;
        if (std::string_view("[],;").find(line.front()) != std::string_view::npos) {
            line.remove_prefix(1);
            continue;
        }
        HS_ASSIGN(const std::optional<std::string> quoted, takeQuoted(line));
        const std::string_view item = quoted ? "" : line.substr(0, line.find(','));
        const std::string_view bare = item.substr(0, findComment(item));
        names.emplace_back(quoted ? *quoted : trimmed(bare));
        line.remove_prefix(bare.size());
    }
    return names;
}

Result<BlockList> parseNames(std::string_view text, const Model& model) {
    BlockList rules;
    int number = 0;
    for (const std::string_view line : split(text, '\n')) {
        HS_ASSIGN(const auto names, within(formatted("line {}", ++number), namesOn(line, model)));
        for (const std::string& name : names)
            rules[{RuleKind::Node, name}] = Choice::Block;
    }
    return rules;
}

/// Whether the names are really the pieces of JSON that has a code fence or a comment.
bool isWrappedJson(const BlockList& names, const Model& model) {
    const RE2 piece(R"(^(```|~~~|//|/\*|\{))");
    return std::ranges::any_of(names | std::views::keys, [&](const Rule& rule) {
        return RE2::PartialMatch(rule.name, piece) && !model.nodeById.contains(rule.name) &&
               std::ranges::count(model.nodes, rule.name, &Node::name) == 0;
    });
}

/// AutoCast matches its patterns from the start of a name.
Rule ruleForAutoCast(const std::string& pattern) {
    const std::string_view anchored = std::string_view(pattern).substr(pattern.starts_with('^') ? 1 : 0);
    const auto name = anchored.ends_with('$') ? literalOf(anchored.substr(0, anchored.size() - 1)) : std::nullopt;
    return name ? Rule{RuleKind::Node, *name} : Rule{RuleKind::Pattern, formatted("^(?:{})", pattern)};
}

Result<BlockList> parseCommand(std::string_view text, const Model& model) {
    HS_ASSIGN(const std::vector<std::string> words, shellWords(text));
    BlockList rules;
    std::vector<std::string> outputs;
    std::string flag;
    for (std::string word : words) {
        if (word.starts_with("--")) {
            flag = word.substr(0, word.find('='));
            word.erase(0, flag.size() + 1);
        }
        if (word.empty() || word == "$@")
            continue;
        if (flag == "--nodes_to_exclude" || flag == "--op_types_to_exclude")
            rules[flag == "--nodes_to_exclude" ? ruleForAutoCast(word) : Rule{RuleKind::Op, word}] = Choice::Block;
        if (flag == "--output_to_exclude")
            outputs.push_back(word);
        for (const Choice choice : {Choice::Block, Choice::Allow})
            for (const RuleKind kind : {RuleKind::Op, RuleKind::Scope, RuleKind::Pattern, RuleKind::Node})
                if (flag == flagOf(kind, choice))
                    rules[{kind, word}] = choice;
        if (!flag.ends_with("s_to_exclude"))
            flag.clear();
    }
    blockProducers(outputs, model, rules);
    return rules;
}

} // namespace

Result<LoadedBlockList> parseForeignList(std::string text, const Model& model) {
    if (text.find('\n') == std::string::npos)
        std::ranges::replace(text, '\r', '\n');
    const auto loaded = [](BlockList rules) { return LoadedBlockList{std::move(rules)}; };
    // Names come first, since they may be anything.
    const Result<BlockList> names = parseNames(text, model);
    const auto isNode = [&](const auto& entry) { return model.nodeById.contains(entry.first.name); };
    if (names && std::ranges::all_of(*names, isNode))
        return names.map(loaded);
    if (RE2::PartialMatch(text, R"((?m)^[^#"'\n]*(modelopt\.onnx\.autocast|halfscope-cli(\.exe)? +\w+)\s)") &&
        !RE2::PartialMatch(text, "(?m)^# Settings"))
        return parseCommand(text, model).map(loaded);
    if (mentionsPythonList(text))
        return parsePythonLists(text, model);
    if (!isUtf8(text))
        return fail("it is not a text file, or is not saved as Unicode; save it as UTF-8");
    if (text.find("No node has potential overflow") != std::string::npos)
        return LoadedBlockList();
    if (names && isWrappedJson(*names, model))
        HS_TRY(parseJson(text));
    return names.map(loaded);
}

} // namespace halfscope
