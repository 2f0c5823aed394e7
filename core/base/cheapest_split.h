#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace halfscope {

/// Puts items on two sides at the least total cost. It is exact: a minimum cut, found by Dinic's method.
class CheapestSplit {
public:
    using Item = std::uint32_t;
    using Cost = std::int64_t;
    /// These two stand for whatever is fixed on a side.
    static constexpr Item left = 0;
    static constexpr Item right = 1;

    /// A new item, with what it costs on each side.
    Item add(Cost onLeft = 0, Cost onRight = 0);
    /// `cost` is paid once unless all of `items` are on one side.
    void tie(std::span<const Item> items, Cost cost);
    /// For each item, whether it goes left. Where both sides cost the same, it goes right.
    std::vector<bool> solve();

private:
    struct Arc {
        Item to;
        Cost room;
    };

    void link(Item from, Item to, Cost room);
    bool findLevels();
    void saturate();

    std::vector<Arc> m_arcs; ///< Each is followed by its reverse.
    std::vector<std::vector<std::uint32_t>> m_leaving{2};
    std::vector<int> m_level;
};

} // namespace halfscope
