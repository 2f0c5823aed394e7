#include "core/interchange/scripts.h"

#include "core/base/regex_text.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/interchange/block_list_file.h"
#include "core/interchange/quoting.h"
#include "core/model/model_file.h"
#include "core/rewrite/fusion/registry.h"

namespace halfscope {

namespace {

constexpr std::string_view ortTemplate =
#include "embedded/convert_with_ort.py.inc"
    ;
constexpr std::string_view occTemplate =
#include "embedded/convert_with_occ.py.inc"
    ;
constexpr std::string_view autoCastProgram =
#include "embedded/convert_with_autocast.py.inc"
    ;
constexpr std::string_view sharedPython =
#include "embedded/convert_common.py.inc"
    ;

/// What stays float32, for converters that know only names and op types.
struct KeptFull {
    std::vector<std::string> ops;
    std::vector<std::string> names;
    std::vector<std::string> outputs; ///< Of the nodes with no name of their own.
};

/// Whether a rule blocks the op type, with no node of it allowed.
bool blocksWholeOp(const Plan& plan, const Rule& rule, Choice choice) {
    const auto isOfType = [&](NodeId node) { return plan.model().nodes[node].op == rule.name; };
    auto nodes = plan.model().nodes.ids() | std::views::filter(isOfType);
    return rule.kind == RuleKind::Op && choice == Choice::Block && !nodes.empty() &&
           std::ranges::all_of(nodes, [&](NodeId node) { return plan.rules.choiceOf(node) == Choice::Block; });
}

KeptFull findKeptFull(const Plan& plan) {
    const Model& model = plan.model();
    KeptFull kept;
    for (const auto& [rule, choice] : plan.options.blockList)
        if (blocksWholeOp(plan, rule, choice))
            kept.ops.push_back(rule.name);

    std::unordered_map<std::string_view, int> bearers;
    for (const Node& node : model.nodes)
        ++bearers[node.name];
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        // Our export drops an idle Cast, but those converters would make it narrow the value.
        const bool passesFull =
            plan.nodes[id].isRemoved() && plan.values[plan.values[node.output(0)].origin].made == Precision::Full;
        // They cannot enter functions, so the scripts block every call.
        if ((plan.nodes[id].precision != Precision::Full && !passesFull) || node.is("Constant") ||
            std::ranges::count(kept.ops, node.op) > 0 || node.call != none<CallId>)
            continue;
        if (auto made = present(node.outputs); (node.name.empty() || bearers[node.name] > 1) && !made.empty())
            kept.outputs.emplace_back(model.values[made.front()].name);
        else
            kept.names.emplace_back(node.name);
    }
    return kept;
}

std::string pythonList(std::string_view variable, const std::vector<std::string>& items) {
    std::string text = formatted("{}{} = [\n", variable, items.empty() ? ": list[str]" : "");
    for (const std::string& item : items)
        text += formatted("    {},\n", pythonString(item));
    return text + "]\n";
}

std::string pythonInterface(const Plan& plan) {
    if (plan.options.convertsEnd.empty())
        return formatted("keep_io_types = {}\n", plan.options.convertsInterface ? "False" : "True");
    std::vector<std::string> kept;
    for (const auto* ends : {&plan.model().graphs[mainGraph].inputs, &plan.model().graphs[mainGraph].outputs})
        for (const ValueId end : *ends)
            if (plan.atBoundary(mainGraph, end) == Precision::Full)
                kept.emplace_back(plan.model().values[end].name);
    return pythonList("keep_io_types", kept);
}

std::string pythonScript(const Plan& plan, std::string_view pattern) {
    constexpr std::string_view begin = "# Settings.\n";
    constexpr std::string_view shared = "# Shared part.\n";
    const KeptFull kept = findKeptFull(plan);
    const std::size_t end = pattern.find("# End of settings.\n");
    const std::size_t import = pattern.find("from convert_common import");
    return formatted("{}source_path = {}\n", pattern.substr(0, pattern.find(begin) + begin.size()),
                     pythonString(plan.model().file->path().string())) +
           pythonInterface(plan) + pythonList("node_block_list", kept.names) +
           "# Nodes with no name of their own, by their first output.\n" +
           pythonList("output_block_list", kept.outputs) + "# Added to the converter's default list.\n" +
           pythonList("op_block_list", kept.ops) +
           formatted("{}{}{}", pattern.substr(end, import - end),
                     sharedPython.substr(sharedPython.find(shared) + shared.size()),
                     pattern.substr(pattern.find('\n', import) + 1));
}

/// Each line holds words. The command refuses to replace a file.
std::string shellScript(const std::string& comment, const std::string& target,
                        const std::vector<std::vector<std::string>>& lines) {
    std::vector<std::string> quoted;
    for (std::vector<std::string> words : lines) {
        std::ranges::transform(words, words.begin(), shellWord);
        quoted.push_back(join(words, " "));
    }
    return formatted(
        "#!/bin/sh\n{0}if [ -e {1} ]; then\n    echo 'error:' {1} 'exists' >&2\n    exit 1\nfi\n{2} \\\n    \"$@\"\n",
        comment, shellWord(target), join(quoted, " \\\n    "));
}

std::string targetName(const Plan& plan) {
    return formatted("./{}_{}.onnx", plan.model().file->path().stem().string(), keyOf(plan.options.format));
}

std::string autoCastCommand(const Plan& plan) {
    const KeptFull kept = findKeptFull(plan);
    std::vector<std::vector<std::string>> lines{{"python", "-c", std::string(autoCastProgram)},
                                                {"--onnx_path", plan.model().file->path().string()},
                                                {"--output_path", targetName(plan)},
                                                {"--low_precision_type", std::string(keyOf(plan.options.format))},
                                                {"--data_max", formatted("{}", plan.options.threshold)}};
    if (!plan.options.convertsInterface)
        lines.push_back({"--keep_io_types"});
    for (const std::string& output : kept.outputs)
        lines.push_back({"--output_to_exclude=" + output});
    if (!kept.ops.empty())
        lines.push_back({"--op_types_to_exclude"});
    for (const std::string& op : kept.ops)
        lines.push_back({op});
    if (!kept.names.empty())
        lines.push_back({"--nodes_to_exclude"});
    for (const std::string& name : kept.names)
        lines.push_back({formatted("^{}$", escapeRegex(name))});

    std::string comment = "# Converts with NVIDIA's AutoCast. Add --calibration_data FILE to give it real inputs.\n";
    if (!plan.options.convertsEnd.empty())
        comment += "# It keeps all inputs and outputs or none, so the choices for single ones are left out.\n";
    return shellScript(comment, targetName(plan), lines);
}

/// A rule for the owner of a body would reach further than its risk does, so those are left out.
std::vector<std::string> blockedIds(const Plan& plan) {
    std::vector<std::string> ids;
    for (const NodeId id : plan.model().nodes.ids())
        if (const Node& node = plan.model().nodes[id];
            plan.nodes[id].isBlocked() && (node.bodies.empty() || plan.nodes[id].cause == Cause::Rule))
            ids.push_back(node.id);
    return ids;
}

/// The user's rules, and one more for each node that a risk blocks.
BlockList blockListWithoutProfile(const Plan& plan) {
    BlockList list = plan.options.blockList;
    for (const std::string& id : blockedIds(plan))
        if (plan.nodes[plan.model().nodeById.at(id)].cause != Cause::Rule)
            list[{RuleKind::Node, id}] = Choice::Block;
    return list;
}

std::vector<std::string> flagsFor(const PlanOptions& options, const FusionOptions& fusion) {
    std::vector<std::string> flags{formatted("--to={}", keyOf(options.format)),
                                   formatted("--io={}", options.convertsInterface ? "convert" : "keep"),
                                   formatted("--threshold={}", options.threshold), "--release=" + options.release};
    for (const auto& [id, converts] : options.convertsEnd)
        flags.push_back(formatted("--{}-io={}", converts ? "convert" : "keep", id));
    if (!options.keepsKernels)
        flags.emplace_back("--ignore-kernels");
    if (options.target != PlanOptions().target || !fusion.rules.empty())
        flags.push_back("--target=" + options.target);
    if (fusion.rules.empty())
        return flags;
    std::string rules = join(std::vector(fusion.rules.begin(), fusion.rules.end()), ",");
    for (const std::string& needed : chooseFusionRules(rules).value_or(fusion.rules))
        if (!fusion.rules.contains(needed))
            rules += ",-" + needed;
    flags.push_back("--fuse=" + rules);
    if (fusion.raisesOpset)
        flags.emplace_back("--raise-opset");
    for (const std::string& id : fusion.skipped)
        flags.push_back("--skip-match=" + id);
    if (!fusion.onlyMatch.empty())
        flags.push_back("--only-match=" + fusion.onlyMatch);
    for (const ElementType type : fusion.dequantized)
        if (!FusionOptions().dequantized.contains(type))
            flags.push_back("--dequantize=" + nameOf(type));
    return flags;
}

std::string commandScript(const Conversion& conversion) {
    const Plan& plan = *conversion.sourcePlan;
    const Project& project = conversion.project;
    BlockList blocks = conversion.blockListOf(*conversion.plan);
    blocks.insert(project.options.blockList.begin(), project.options.blockList.end()); // Some may name fused nodes.
    std::vector<std::vector<std::string>> lines{
        {"halfscope-cli", "convert", plan.model().file->path().string(), "-o", targetName(plan)},
        flagsFor(project.options, project.fusion)};
    if (!conversion.result->rescalings.empty()) // No flag can stand in for the ranges that the scales come from.
        lines.push_back({"--rescale", "--profile=" + project.profile.string()});
    for (const auto& [rule, choice] : blocks)
        lines.push_back({formatted("{}={}", flagOf(rule.kind, choice), rule.name)});
    for (const NodeId id : plan.model().nodes.ids())
        if (const Device device = plan.pins.deviceOf(id); device != Device::Automatic)
            lines.push_back(
                {formatted("--{}-node={}", device == Device::Cpu ? "cpu" : "cuda", plan.model().nodes[id].id)});
    return shellScript("", targetName(plan), lines);
}

} // namespace

Result<std::string> makeScript(const Conversion& conversion, ScriptFormat format) {
    const Plan& plan = *conversion.sourcePlan;
    const Format target = plan.options.format;
    switch (format) {
    case ScriptFormat::OwnList: return blockListToJson(blockListWithoutProfile(plan), plan.model());
    case ScriptFormat::Text: return namesToText(blockedIds(plan));
    case ScriptFormat::Command: return commandScript(conversion);
    case ScriptFormat::AutoCast:
        if (target != Format::Fp32)
            return autoCastCommand(plan);
        break;
    case ScriptFormat::Ort:
    case ScriptFormat::Occ:
        if (target == Format::Fp16)
            return pythonScript(plan, format == ScriptFormat::Ort ? ortTemplate : occTemplate);
    }
    return fail("that converter cannot write {}; export the model itself, or the halfscope-cli command", keyOf(target));
}

Result<> saveScript(const Conversion& conversion, ScriptFormat format, const std::filesystem::path& path) {
    HS_TRY(conversion.source->model->file->refuseAsOutput(path));
    HS_ASSIGN(const std::string text, makeScript(conversion, format));
    return writeWholeFile(path, text);
}

} // namespace halfscope
