#include "ui/document/selection.h"

#include <algorithm>

namespace halfscope::ui {
namespace {

constexpr std::size_t longestHistory = 200;

/// The outermost items most of whose boxes are among `leaves`, which are ascending.
std::vector<ItemId> groupsOf(const Outline& outline, const std::vector<ItemId>& leaves) {
    constexpr double most = 0.9;
    IdVector<ItemId, double> all(outline.items.size());
    IdVector<ItemId, double> chosen(outline.items.size());
    for (const ItemId id : outline.items.ids() | std::views::drop(1) | std::views::reverse) {
        if (!outline.items[id].isGroup()) {
            all[id] = 1;
            chosen[id] = std::ranges::binary_search(leaves, id) ? 1 : 0;
        }
        all[outline.items[id].parent] += all[id];
        chosen[outline.items[id].parent] += chosen[id];
    }
    std::vector<ItemId> groups;
    for (std::vector<ItemId> open = outline.items[rootItem].children; !open.empty();) {
        const ItemId id = open.back();
        open.pop_back();
        const std::vector<ItemId>& children = outline.items[id].children;
        const bool isOneChild =
            std::ranges::any_of(children, [&](ItemId child) { return chosen[child] == chosen[id]; });
        if (chosen[id] >= most * all[id] && !isOneChild)
            groups.push_back(id);
        else if (chosen[id] > 0)
            open.insert(open.end(), children.begin(), children.end());
    }
    // Single nodes that a fusion has moved out of a group do not count against it.
    if (std::ranges::any_of(groups, [&](ItemId id) { return outline.items[id].isGroup(); }))
        std::erase_if(groups, [&](ItemId id) { return !outline.items[id].isGroup(); });
    sortUnique(groups);
    return groups;
}

} // namespace

void Selection::setGraph(const Analysis& analysis) {
    const bool isSameSource = analysis.conversion->source->model == m_source;
    const Selected kept = isSameSource ? inSource() : Selected();
    const bool wereGroups = current().nodes.empty();
    m_source = analysis.conversion->source->model;
    m_drawn = analysis.drawnStage();
    m_outline = analysis.outline;
    m_history = {fromSource(kept, wereGroups)};
    m_position = 0;
}

Selected Selection::inSource() const {
    Selected source{.nodes = m_drawn->fromSource.membersOf(nodes())};
    if (current().value != none<ValueId>)
        if (const std::vector<ValueId> values = m_drawn->fromSource.sourcesOf(current().value); !values.empty())
            source.value = values.front();
    return source;
}

Selected Selection::fromSource(const Selected& source, bool wereGroups) const {
    const Lineage& lineage = m_drawn->fromSource;
    if (source.value != none<ValueId>)
        for (const ValueId value : m_drawn->model->values.ids())
            if (lineage.sourcesOf(value) == std::vector{source.value})
                return ofValue(value);
    if (source.nodes.empty())
        return {};
    const auto isKept = [&](NodeId member) { return std::ranges::binary_search(source.nodes, member); };
    std::vector<NodeId> drawn = lineage.standingFor(source.nodes);
    // A part of a fusion leads to the fused node, wherever that stands.
    if (drawn.empty() || !wereGroups) {
        std::ranges::copy_if(m_drawn->model->nodes.ids(), std::back_inserter(drawn),
                             [&](NodeId node) { return std::ranges::any_of(lineage.originOf(node).members, isKept); });
        sortUnique(drawn);
    }
    Selected selected = ofNodes(std::move(drawn));
    return wereGroups ? Selected{groupsOf(*m_outline, selected.items)} : selected;
}

std::vector<NodeId> Selection::nodes() const {
    std::vector<NodeId> nodes = current().nodes;
    if (!nodes.empty())
        return nodes;
    for (const ItemId item : current().items)
        std::ranges::copy(m_outline->nodesIn(item), std::back_inserter(nodes));
    sortUnique(nodes);
    return nodes;
}

NodeId Selection::onlyNode() const {
    return current().nodes.size() == 1 && current().value == none<ValueId> ? current().nodes.front() : none<NodeId>;
}

void Selection::selectItems(std::vector<ItemId> items, Reveal reveal) {
    sortUnique(items);
    Selected selected{std::move(items)};
    if (std::ranges::all_of(selected.items, [&](ItemId item) { return m_outline->items[item].node != none<NodeId>; }))
        std::ranges::transform(selected.items, std::back_inserter(selected.nodes),
                               [&](ItemId item) { return m_outline->items[item].node; });
    else if (selected.items.size() == 1)
        selected.value = m_outline->items[selected.items.front()].value;
    select(std::move(selected), reveal);
}

Selected Selection::ofNodes(std::vector<NodeId> nodes) const {
    Selected selected{.nodes = std::move(nodes)};
    std::ranges::transform(selected.nodes, std::back_inserter(selected.items),
                           [&](NodeId node) { return m_outline->itemOf[node]; });
    sortUnique(selected.items);
    return selected;
}

void Selection::selectNodes(std::vector<NodeId> nodes, Reveal reveal) {
    select(ofNodes(std::move(nodes)), reveal);
}

Selected Selection::ofValue(ValueId id) const {
    for (const ItemId item : m_outline->items.ids())
        if (m_outline->items[item].value == id)
            return {.items = {item}, .value = id};
    const Value& value = m_drawn->model->values[id];
    const NodeId node =
        value.producer == none<NodeId> && !value.uses.empty() ? value.uses.front().node : value.producer;
    Selected selected = node == none<NodeId> ? Selected() : ofNodes({node});
    selected.value = id;
    return selected;
}

void Selection::selectValue(ValueId id, Reveal reveal) {
    select(ofValue(id), reveal);
}

void Selection::select(Selected selected, Reveal reveal) {
    if (selected != current()) {
        // An empty selection is no place to come back to.
        m_history.resize(m_position + (current() == Selected() ? 0 : 1));
        if (m_history.size() >= longestHistory)
            m_history.erase(m_history.begin());
        m_history.push_back(std::move(selected));
        m_position = m_history.size() - 1;
    }
    emit changed(reveal);
}

bool Selection::canGo(int steps) const {
    return m_position + steps < m_history.size(); // A step back from the start wraps around.
}

void Selection::go(int steps) {
    if (!canGo(steps))
        return;
    m_position += steps;
    emit changed(Reveal::Yes);
}

} // namespace halfscope::ui
