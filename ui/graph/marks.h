#pragma once

#include "ui/widgets/swatches.h"

#include <optional>

namespace halfscope::ui {

/// A caller's own colouring of the drawn nodes, in place of a colour mode.
struct Marks {
    /// The weightiest comes first. A name reads well after a count, as in "3 changed".
    std::vector<Swatch> legend;
    /// Indexes the legend. A node without a mark is neutral.
    IdVector<NodeId, std::optional<std::uint8_t>> ofNode;
};

/// The weightiest mark in and below an item, and how many nodes have it.
struct ItemMark {
    const Swatch* swatch = nullptr; ///< Points into the legend.
    std::uint32_t count = 0;
};

using ItemMarks = IdVector<ItemId, ItemMark>;

/// No item is marked unless the marks are of the outline's model.
ItemMarks gatherMarks(const Marks& marks, const Outline& outline);

} // namespace halfscope::ui
