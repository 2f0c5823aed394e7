#include "ui/document/selection.h"

#include <algorithm>

namespace halfscope::ui {
namespace {

constexpr std::size_t longestHistory = 200;

} // namespace

void Selection::setOutline(ModelPtr model, OutlinePtr outline) {
    const NodeId kept = model == m_model ? onlyNode() : none<NodeId>;
    m_model = std::move(model);
    m_outline = std::move(outline);
    m_history = {kept == none<NodeId> ? Selected() : ofNodes({kept})};
    m_position = 0;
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

void Selection::selectValue(ValueId id) {
    for (const ItemId item : m_outline->items.ids()) {
        if (m_outline->items[item].value == id) {
            selectItems({item}, Reveal::Yes);
            return;
        }
    }
    const Value& value = m_model->values[id];
    const NodeId node =
        value.producer == none<NodeId> && !value.uses.empty() ? value.uses.front().node : value.producer;
    Selected selected = node == none<NodeId> ? Selected() : ofNodes({node});
    selected.value = id;
    select(std::move(selected), Reveal::Yes);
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
