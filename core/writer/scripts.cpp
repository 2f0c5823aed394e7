#include "core/writer/scripts.h"

#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/precision/block_list_file.h"
#include "core/reader/model_file.h"

namespace halfscope {
namespace {

constexpr std::string_view ortTemplate =
#include "embedded/convert_with_ort.py.inc"
    ;

/// Bytes that are not UTF-8 come back as Python reads them in paths.
std::string pythonString(std::string_view text) {
    const bool isValid = std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
        std::string plain(line);
        std::erase_if(plain, [](char letter) { return (letter >= 0 && letter < ' ') || letter == 0x7F; });
        return printable(plain) == plain;
    });
    std::string literal = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\')
            literal += {'\\', letter};
        else if (byte < ' ' || byte == 0x7F)
            literal += std::format("\\x{:02x}", byte);
        else if (byte > 0x7F && !isValid)
            literal += std::format("\\udc{:02x}", byte);
        else
            literal += letter;
    }
    return literal + '"';
}

std::string pythonList(std::string_view variable, const std::vector<std::string>& items) {
    std::string text = std::format("{}{} = [\n", variable, items.empty() ? ": list[str]" : "");
    for (const std::string& item : items)
        text += std::format("    {},\n", pythonString(item));
    return text + "]\n";
}

/// Whether a rule blocks the op type, with no node of it allowed.
bool blocksWholeOp(const Plan& plan, const Rule& rule, Choice choice) {
    const auto isOfType = [&](NodeId node) { return plan.model().nodes[node].op == rule.name; };
    auto nodes = plan.model().nodes.ids() | std::views::filter(isOfType);
    return rule.target == Target::Op && choice == Choice::Block && !nodes.empty() &&
           std::ranges::all_of(nodes, [&](NodeId node) { return plan.rules.choiceOf(node) == Choice::Block; });
}

std::string ortSettings(const Plan& plan) {
    const Model& model = plan.model();
    std::vector<std::string> ops;
    for (const auto& [rule, choice] : plan.options.blockList)
        if (blocksWholeOp(plan, rule, choice))
            ops.push_back(rule.name);

    std::unordered_map<std::string_view, int> bearers;
    for (const Node& node : model.nodes)
        ++bearers[node.name];
    std::vector<std::string> names;
    std::vector<std::string> outputs;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (plan.nodes[id].precision != Precision::Full || node.is("Constant") || std::ranges::count(ops, node.op) > 0)
            continue;
        CallId call = node.call;
        while (call != none<CallId> && model.calls[call].parent != none<CallId>)
            call = model.calls[call].parent;
        if (call != none<CallId>)
            continue; // That converter cannot enter functions, so the script blocks every call.
        if (auto made = present(node.outputs); (node.name.empty() || bearers[node.name] > 1) && !made.empty())
            outputs.emplace_back(model.values[made.front()].name);
        else
            names.emplace_back(node.name);
    }
    return std::format("source_path = {}\nkeep_io_types = {}\n", pythonString(model.file->path().string()),
                       plan.options.convertsInterface ? "False" : "True") +
           pythonList("node_block_list", names) + "# Nodes with no name of their own, by their first output.\n" +
           pythonList("output_block_list", outputs) + "# Added to the converter's default list.\n" +
           pythonList("op_block_list", ops);
}

std::string ortScript(const Plan& plan) {
    constexpr std::string_view begin = "# Settings.\n";
    constexpr std::string_view end = "# End of settings.\n";
    return std::format("{}{}{}", ortTemplate.substr(0, ortTemplate.find(begin) + begin.size()), ortSettings(plan),
                       ortTemplate.substr(ortTemplate.find(end)));
}

} // namespace

std::string makeScript(const Plan& plan, ScriptFormat format) {
    if (format == ScriptFormat::Ort)
        return ortScript(plan);
    if (format == ScriptFormat::Json)
        return blockListToJson(effectiveBlockList(plan), plan.model());
    std::vector<std::string> ids;
    for (const NodeId id : plan.model().nodes.ids())
        if (const Node& node = plan.model().nodes[id];
            plan.nodes[id].isBlocked() && (node.bodies.empty() || plan.nodes[id].cause == Cause::Rule))
            ids.push_back(node.id);
    return namesToText(ids);
}

Result<> saveScript(const Plan& plan, ScriptFormat format, const std::filesystem::path& target) {
    HS_TRY(plan.model().file->refuseAsOutput(target));
    return writeWholeFile(target, makeScript(plan, format));
}

} // namespace halfscope
