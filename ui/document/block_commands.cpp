#include "ui/document/block_commands.h"

#include "core/base/text.h"
#include "core/precision/block_edits.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

QString titleFor(bool blocked, std::string_view what) {
    return (blocked ? "Block " : "Unblock ") + withoutMnemonics(toQt(what));
}

/// The plan shown and the rules being edited belong to different models for a moment during a reload.
bool isEditable(const Document& document) {
    return document.isLoaded() && document.model().fingerprint == document.project().fingerprint;
}

std::vector<NodeId> blockableOf(const Plan& plan, std::vector<NodeId> nodes) {
    std::erase_if(nodes,
                  [&](NodeId node) { return !isBlockable(*plan.subject, node) || plan.nodes[node].isRemoved(); });
    return nodes;
}

/// The scope that the selection is all of, if there is one.
ScopeId selectedScope(Document& document) {
    const Selected& selected = document.selection().current();
    const Plan& plan = document.plan();
    const ScopeId scope = selected.items.size() == 1 && selected.nodes.empty()
                              ? document.analysis().outline->items[selected.items.front()].scope
                              : none<ScopeId>;
    if (scope == none<ScopeId> || scope == rootScope)
        return none<ScopeId>;
    const auto members =
        matchRule(plan.model(), plan.subject->scopes, {Target::Scope, plan.subject->scopes.scopes[scope].path});
    return members && blockableOf(plan, *members) == blockableOf(plan, document.selection().nodes()) ? scope
                                                                                                     : none<ScopeId>;
}

} // namespace

void setNodesBlocked(Document& document, std::span<const NodeId> nodes, bool blocked) {
    if (!isEditable(document))
        return;
    const std::string what =
        nodes.size() == 1 ? shortName(document.model().nodes[nodes.front()]) : countOf(nodes.size(), "Node");
    document.editBlockList(titleFor(blocked, what),
                           withNodes(document.plan(), document.project().options.blockList, nodes, blocked));
}

void setRule(Document& document, const Rule& rule, std::optional<Choice> choice) {
    if (!isEditable(document))
        return;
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
    return !nodes.empty() && findDiffering(document.plan(), document.project().options.blockList, nodes, true).empty();
}

void toggleSelection(Document& document) {
    const Plan& plan = document.plan();
    const bool blocked = !isSelectionBlocked(document);
    if (const ScopeId scope = selectedScope(document); scope != none<ScopeId> && isEditable(document))
        document.editBlockList(titleFor(blocked, plan.subject->scopes.scopes[scope].name),
                               withScope(plan, document.project().options.blockList, scope, blocked));
    else
        setNodesBlocked(document, blockableOf(plan, document.selection().nodes()), blocked);
}

void resetSelection(Document& document) {
    document.editBlockList("Reset to Automatic", withoutRulesFor(document.plan(), document.project().options.blockList,
                                                                 document.selection().nodes()));
}

} // namespace halfscope::ui
