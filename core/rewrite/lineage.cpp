#include "core/rewrite/lineage.h"

namespace halfscope {

Lineage::Origin Lineage::originOf(NodeId node) const {
    return m_isIdentity ? Origin{.members = {node}, .anchor = node} : m_nodes[node];
}

std::vector<ValueId> Lineage::sourcesOf(ValueId value) const {
    return m_isIdentity ? std::vector{value} : m_values[value];
}

std::vector<NodeId> Lineage::membersOf(std::span<const NodeId> nodes) const {
    std::vector<NodeId> members;
    for (const NodeId node : nodes)
        std::ranges::copy(originOf(node).members, std::back_inserter(members));
    sortUnique(members);
    return members;
}

std::vector<NodeId> Lineage::standingFor(std::span<const NodeId> earlier) const {
    if (m_isIdentity)
        return {earlier.begin(), earlier.end()};
    std::vector<NodeId> found;
    for (const NodeId node : m_nodes.ids())
        if (std::ranges::binary_search(earlier, m_nodes[node].anchor))
            found.push_back(node);
    return found;
}

Lineage Lineage::then(const Lineage& next) const {
    if (m_isIdentity || next.m_isIdentity)
        return m_isIdentity ? next : *this;
    IdVector<NodeId, Origin> nodes;
    for (const Origin& later : next.m_nodes) {
        const Origin& place = m_nodes[later.anchor];
        nodes.add({.members = membersOf(later.members),
                   .anchor = place.anchor,
                   .isNew = later.isNew || place.isNew,
                   .sumsInHalf = later.isNew ? later.sumsInHalf : place.sumsInHalf});
    }
    IdVector<ValueId, std::vector<ValueId>> values;
    for (const std::vector<ValueId>& between : next.m_values) {
        std::vector<ValueId>& sources = values[values.add({})];
        if (std::ranges::none_of(between, [&](ValueId value) { return m_values[value].empty(); }))
            for (const ValueId value : between)
                std::ranges::copy(m_values[value], std::back_inserter(sources));
    }
    IdVector<ValueId, int> exponents;
    for (const ValueId id : next.m_values.ids())
        exponents.add(next.exponentOf(id) + (next.m_values[id].empty() ? 0 : exponentOf(next.m_values[id].front())));
    return {std::move(nodes), std::move(values), std::move(exponents)};
}

} // namespace halfscope
