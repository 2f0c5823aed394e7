#include "core/base/cheapest_split.h"

#include <algorithm>
#include <limits>

namespace halfscope {
namespace {

constexpr CheapestSplit::Cost unlimited = std::numeric_limits<CheapestSplit::Cost>::max() / 2;

} // namespace

CheapestSplit::Item CheapestSplit::add(Cost onLeft, Cost onRight) {
    const auto item = static_cast<Item>(m_leaving.size());
    m_leaving.emplace_back();
    if (onRight > onLeft)
        link(left, item, onRight - onLeft);
    else if (onLeft > onRight)
        link(item, right, onLeft - onRight);
    return item;
}

void CheapestSplit::link(Item from, Item to, Cost room) {
    m_leaving[from].push_back(m_arcs.size());
    m_arcs.push_back({to, room});
    m_leaving[to].push_back(m_arcs.size());
    m_arcs.push_back({from, 0});
}

void CheapestSplit::tie(std::span<const Item> items, Cost cost) {
    const bool isSettled = std::ranges::count(items, left) > 0 && std::ranges::count(items, right) > 0;
    if (isSettled || items.size() < 2 || std::ranges::max(items) <= right)
        return;
    const Item entry = add();
    const Item exit = add();
    link(entry, exit, cost);
    for (const Item item : items) {
        link(item, entry, unlimited);
        link(exit, item, unlimited);
    }
}

bool CheapestSplit::findLevels() {
    m_level.assign(m_leaving.size(), -1);
    m_level[left] = 0;
    std::vector<Item> queue{left};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const Item from = queue[next];
        for (const std::uint32_t index : m_leaving[from]) {
            if (const Arc& arc = m_arcs[index]; arc.room > 0 && m_level[arc.to] < 0) {
                m_level[arc.to] = m_level[from] + 1;
                if (arc.to != right)
                    queue.push_back(arc.to);
            }
        }
    }
    return m_level[right] >= 0;
}

/// Any path that descends the levels is taken, not only the shortest, so that far apart regions settle together.
void CheapestSplit::saturate() {
    std::vector<std::size_t> tried(m_leaving.size());
    std::vector<std::uint32_t> path;
    while (true) {
        const Item at = path.empty() ? left : m_arcs[path.back()].to;
        if (at == right) {
            const Cost flow =
                m_arcs[std::ranges::min(path, {}, [&](std::uint32_t arc) { return m_arcs[arc].room; })].room;
            for (const std::uint32_t arc : path) {
                m_arcs[arc].room -= flow;
                m_arcs[arc ^ 1].room += flow;
            }
            path.erase(std::ranges::find_if(path, [&](std::uint32_t arc) { return m_arcs[arc].room == 0; }),
                       path.end());
        } else if (tried[at] < m_leaving[at].size()) {
            const std::uint32_t index = m_leaving[at][tried[at]];
            if (const Arc& arc = m_arcs[index]; arc.room > 0 && (arc.to == right || m_level[arc.to] == m_level[at] + 1))
                path.push_back(index);
            else
                ++tried[at];
        } else if (path.empty()) {
            return;
        } else {
            m_level[at] = -1;
            path.pop_back();
        }
    }
}

std::vector<bool> CheapestSplit::solve() {
    while (findLevels())
        saturate();
    std::vector<bool> isLeft;
    std::ranges::transform(m_level, std::back_inserter(isLeft), [](int level) { return level >= 0; });
    return isLeft;
}

} // namespace halfscope
