#include "core/interchange/foreign_lists.h"

#include "core/base/regex_text.h"
#include "core/base/text.h"
#include "core/interchange/quoting.h"

#include <re2/re2.h>

namespace halfscope {

namespace {

/// The names on one line. In Python, `isOpen` turns false at the end of the list.
Result<std::vector<std::string>> namesOn(std::string_view line, const Model& model, bool* isOpen) {
    std::vector<std::string> names;
    while (!(line = trimmed(line)).empty()) {
        // A name may itself hold commas, quotes or brackets, and the runtime's dump does not escape them.
        const bool isDumped = line.size() > 3 && line.starts_with('\'') && line.ends_with("',");
        if (const std::string_view whole = isDumped ? line.substr(1, line.size() - 3) : line;
            (isDumped || !isOpen) && model.nodeById.contains(whole)) {
            names.emplace_back(whole);
            break;
        }
        if (isOpen && line.front() == ']')
            *isOpen = false;
        if (line.front() == '#' || (isOpen && !*isOpen))
            break;
        if (std::string_view("[],;").find(line.front()) != std::string_view::npos) {
            line.remove_prefix(1);
            continue;
        }
        HS_ASSIGN(const std::optional<std::string> quoted, takeQuoted(line));
        if (!quoted && isOpen != nullptr)
            return fail("the list holds more than quoted names, and scripts are never run");
        const std::size_t length = quoted ? 0 : std::min(line.find(','), line.size());
        names.emplace_back(quoted ? *quoted : trimmed(line.substr(0, length)));
        line.remove_prefix(length);
    }
    return names;
}

Result<BlockList> parseNames(std::string_view text, const Model& model) {
    BlockList rules;
    int number = 0;
    for (const std::string_view line : split(text, '\n')) {
        HS_ASSIGN(const auto names, within(formatted("line {}", ++number), namesOn(line, model, nullptr)));
        for (const std::string& name : names)
            rules[{RuleKind::Node, name}] = Choice::Block;
    }
    return rules;
}

void addFromPython(std::string_view variable, const std::string& name, const Model& model, BlockList& rules) {
    const auto isOfType = [&](const Node& node) { return node.op == name; };
    if (variable == "op") { // People copy the converter's defaults into that list, whatever their model has.
        if (std::ranges::any_of(model.nodes, isOfType))
            rules[{RuleKind::Op, name}] = Choice::Block;
        return;
    }
    bool isFound = false;
    if (variable == "output") {
        for (const Value& value : model.values) {
            if (value.name == name && value.producer != none<NodeId>) {
                rules[{RuleKind::Node, model.nodes[value.producer].id}] = Choice::Block;
                isFound = true;
            }
        }
    }
    if (!isFound)
        rules[{RuleKind::Node, name}] = Choice::Block;
}

const RE2& startOfList() {
    static const RE2 start(R"((?m)^[^#"'\n]*?\b(node|output|op)_block_list\s*(?::[^=\n]*)?=\s*(?:[\w.]+\s*\+\s*)?\[)");
    return start;
}

Result<BlockList> parsePython(std::string_view text, const Model& model) {
    BlockList rules;
    std::string variable;
    bool isOpen = false;
    int number = 0;
    for (std::string_view line : split(text.substr(0, text.find("\n# End of settings.")), '\n')) {
        ++number;
        while (isOpen || RE2::FindAndConsume(&line, startOfList(), &variable)) {
            isOpen = true;
            HS_ASSIGN(const auto names, within(formatted("line {}", number), namesOn(line, model, &isOpen)));
            for (const std::string& name : names)
                addFromPython(variable, name, model, rules);
            if (isOpen)
                break;
            line.remove_prefix(line.rfind(']', line.find("_block_list", line.find(']'))) + 1);
        }
    }
    if (isOpen)
        return fail("{}_block_list is not closed; the text is cut short", variable);
    return rules;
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
            addFromPython("output", word, model, rules);
        for (const Choice choice : {Choice::Block, Choice::Allow})
            for (const RuleKind kind : {RuleKind::Op, RuleKind::Scope, RuleKind::Pattern, RuleKind::Node})
                if (flag == flagOf(kind, choice))
                    rules[{kind, word}] = choice;
        if (!flag.ends_with("s_to_exclude"))
            flag.clear();
    }
    return rules;
}

} // namespace

Result<BlockList> parseForeignList(std::string text, const Model& model) {
    if (text.find('\n') == std::string::npos)
        std::ranges::replace(text, '\r', '\n');
    // Names come first, since they may be anything.
    Result<BlockList> names = parseNames(text, model);
    const auto isNode = [&](const auto& entry) { return model.nodeById.contains(entry.first.name); };
    if (names && std::ranges::all_of(*names, isNode))
        return names;
    if (RE2::PartialMatch(text, R"((?m)^[^#"'\n]*(modelopt\.onnx\.autocast|halfscope-cli(\.exe)? +\w+)\s)") &&
        !RE2::PartialMatch(text, "(?m)^# Settings"))
        return parseCommand(text, model);
    if (RE2::PartialMatch(text, startOfList()))
        return parsePython(text, model);
    if (!isUtf8(text))
        return fail("it is not a text file, or is not saved as Unicode; save it as UTF-8");
    return text.find("No node has potential overflow") == std::string::npos ? names : BlockList();
}

} // namespace halfscope
