#include "ui/document/block_commands.h"

#include "core/base/text.h"
#include "core/precision/block_edits.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

QString titleFor(bool blocked, std::string_view what) {
    return QString(blocked ? "Keep %1 in float32" : "Convert %1").arg(withoutMnemonics(toQt(what)));
}

/// The plan shown and the rules being edited belong to different models for a moment during a reload.
bool isEditable(const Document& document) {
    return document.isLoaded() &&
           document.analysis().sourcePlan()->model().fingerprint == document.project().fingerprint;
}

/// Rules always name the source's nodes, so that they hold with or without fusions.
std::vector<Rule> rulesFor(const Document& document, std::span<const NodeId> nodes) {
    const Analysis& analysis = document.analysis();
    std::vector<Rule> rules;
    for (const NodeId node : analysis.sourceNodesOf(nodes))
        rules.push_back({RuleKind::Node, analysis.sourcePlan()->model().nodes[node].id});
    return rules;
}

/// For a plan with passes, where the source's risks do not tell which nodes need a rule. To convert what a rule of the
/// same name keeps, it is enough to take that rule away.
BlockList withOutright(BlockList list, const std::vector<Rule>& rules, bool blocked) {
    for (const Rule& rule : rules) {
        const auto own = list.find(rule);
        if (!blocked && own != list.end() && own->second == Choice::Block)
            list.erase(own);
        else
            list[rule] = blocked ? Choice::Block : Choice::Allow;
    }
    return list;
}

std::vector<NodeId> blockableOf(const Plan& plan, std::vector<NodeId> nodes) {
    std::erase_if(nodes, [&](NodeId node) { return !isBlockable(plan, node) || plan.nodes[node].isRemoved(); });
    return nodes;
}

/// The scope that the selection is all of, if there is one.
ScopeId selectedScope(Document& document) {
    const Selected& selected = document.selection().current();
    const Plan& plan = document.plan();
    const ScopeId scope = selected.items.size() == 1 && selected.nodes.empty()
                              ? document.analysis().outline->items[selected.items.front()].scope
                              : none<ScopeId>;
    if (scope == none<ScopeId> || scope == rootScope || document.analysis().view.showsFused)
        return none<ScopeId>;
    const auto members =
        matchRule(plan.model(), plan.subject->scopes, {RuleKind::Scope, plan.subject->scopes.scopes[scope].path});
    return members && blockableOf(plan, *members) == blockableOf(plan, document.selection().nodes()) ? scope
                                                                                                     : none<ScopeId>;
}

void addPins(Document& document, const std::vector<Pin>& pins, Device device) {
    if (!isEditable(document))
        return;
    PinList list = withPins(document.project().options.pins, pins);
    // To unpin takes a rule of its own only where a wider one would still apply.
    PinList without = list;
    without.rules.erase(without.rules.begin(), without.rules.begin() + std::ssize(pins));
    const Subject& source = *document.analysis().sourcePlan()->subject;
    const auto devicesUnder = [&](const PinList& each) {
        const ResolvedPins resolved = resolvePins(*source.model, source.scopes, each).value_or(ResolvedPins());
        std::vector<Device> devices;
        std::ranges::transform(source.model->nodes.ids(), std::back_inserter(devices),
                               [&](NodeId node) { return resolved.deviceOf(node); });
        return devices;
    };
    if (device == Device::Automatic)
        document.editPins("Unpin", devicesUnder(list) == devicesUnder(without) ? without : list);
    else
        document.editPins(device == Device::Cpu ? "Pin to the CPU" : "Pin to the GPU", std::move(list));
}

} // namespace

void setNodesBlocked(Document& document, std::span<const NodeId> nodes, bool blocked) {
    if (!isEditable(document))
        return;
    const std::string what =
        nodes.size() == 1 ? shortName(document.model().nodes[nodes.front()]) : countOf(nodes.size(), "Node");
    const Analysis& analysis = document.analysis();
    const BlockList& list = document.project().options.blockList;
    std::vector<NodeId> differing(nodes.begin(), nodes.end());
    if (!blocked) // A rule that converts would also lift a risk that a later profile finds.
        std::erase_if(differing, [&](NodeId node) {
            return !analysis.isKept(node) && analysis.plan->rules.choiceOf(node) != Choice::Block;
        });
    document.editBlockList(
        titleFor(blocked, what),
        analysis.conversion->isRewritten()
            ? withOutright(list, rulesFor(document, blockableOf(document.plan(), differing)), blocked)
            : withNodes(document.plan(), list, nodes, blocked));
}

void setRule(Document& document, const Rule& rule, std::optional<Choice> choice) {
    if (!isEditable(document))
        return;
    if (const Subject& source = *document.analysis().sourcePlan()->subject;
        choice && !matchesAnything(*source.model, source.scopes, rule))
        return setNodesBlocked(
            document,
            matchRule(document.model(), document.plan().subject->scopes, rule).value_or(std::vector<NodeId>()),
            choice == Choice::Block);
    BlockList list = document.project().options.blockList;
    if (choice)
        list[rule] = *choice;
    else
        list.erase(rule);
    document.editBlockList(titleFor(choice == Choice::Block, rule.name), std::move(list));
}

bool canBlockSelection(Document& document) {
    return !blockableOf(document.plan(), document.selection().nodes()).empty();
}

bool isSelectionBlocked(Document& document) {
    const std::vector<NodeId> nodes = blockableOf(document.plan(), document.selection().nodes());
    if (const Analysis& analysis = document.analysis(); analysis.conversion->isRewritten()) {
        // A node that a pass leaves nothing of is never kept, so a rule that asks for it must count.
        const auto isKept = [&](NodeId node) {
            return analysis.isKept(node) || analysis.plan->rules.choiceOf(node) == Choice::Block;
        };
        return !nodes.empty() && std::ranges::all_of(nodes, isKept);
    }
    return !nodes.empty() && findDiffering(document.plan(), document.project().options.blockList, nodes, true).empty();
}

void toggleSelection(Document& document) {
    setSelectionBlocked(document, !isSelectionBlocked(document));
}

void setSelectionBlocked(Document& document, bool blocked) {
    const Plan& plan = document.plan();
    const ScopeId scope = selectedScope(document);
    if (scope == none<ScopeId> || !isEditable(document)) {
        setNodesBlocked(document, blockableOf(plan, document.selection().nodes()), blocked);
        return;
    }
    const Scope& group = plan.subject->scopes.scopes[scope];
    const BlockList& list = document.project().options.blockList;
    BlockList changed = withScope(plan, list, scope, blocked);
    if (blocked && document.analysis().conversion->isRewritten()) // What the source's risks keep, a pass may free.
        changed[{RuleKind::Scope, group.path}] = Choice::Block;
    document.editBlockList(titleFor(blocked, group.name), std::move(changed));
}

void resetSelection(Document& document) {
    const std::vector<NodeId> nodes = document.analysis().sourceNodesOf(document.selection().nodes());
    document.editBlockList("Reset to Automatic", withoutRulesFor(*document.analysis().sourcePlan(),
                                                                 document.project().options.blockList, nodes));
}

void pinSelection(Document& document, Device device) {
    std::vector<Pin> pins;
    if (const ScopeId scope = selectedScope(document); scope != none<ScopeId>)
        pins.push_back(pinFor({RuleKind::Scope, document.plan().subject->scopes.scopes[scope].path}, device));
    else
        for (const Rule& rule : rulesFor(document, document.selection().nodes()))
            pins.push_back(pinFor(rule, device));
    addPins(document, pins, device);
}

void pinRule(Document& document, const Rule& rule, Device device) {
    addPins(document, {pinFor(rule, device)}, device);
}

void setThreshold(Document& document, float threshold) {
    PlanOptions options = document.project().options;
    options.threshold = std::clamp(threshold, 1.0F, halfFormatOf(options.format).limit);
    document.edit("Change Threshold", options);
}

} // namespace halfscope::ui
