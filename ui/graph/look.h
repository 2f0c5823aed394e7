#pragma once

#include "ui/document/analysis.h"
#include "ui/graph/marks.h"
#include "ui/graph/scene.h"

namespace halfscope::ui {

/// Everything that decides how a scene looks. The analysis must have the scene's outline.
struct Look {
    const Scene& scene;
    const Analysis& analysis;
    const BoxStyle& style;
    Theme theme;
    ColorMode mode = ColorMode::Risk;
    const Work* work = nullptr;       ///< Has the sizes that neither the model nor a profile gives.
    std::span<const ItemId> selected; ///< Shown items, sorted.
    ValueId selectedValue = none<ValueId>;
    const Connection* hovered = nullptr;
    const IdVector<ItemId, bool>* traced = nullptr; ///< If set, all other items fade.
    const ItemMarks* marks = nullptr;               ///< If set, they replace the mode.

    [[nodiscard]] const ItemFacts& factsOf(ItemId item) const { return (*analysis.facts)[item]; }
    [[nodiscard]] bool showsRanges() const { return mode == ColorMode::Risk && !marks; }
    [[nodiscard]] bool isSelected(ItemId item) const { return std::ranges::binary_search(selected, item); }
    [[nodiscard]] double opacityOf(ItemId item) const { return traced && !(*traced)[item] ? 0.22 : 1; }

    [[nodiscard]] Swatch swatchOf(ItemId item) const {
        if (!marks)
            return ui::swatchOf(factsOf(item), mode);
        return (*marks)[item].swatch ? *(*marks)[item].swatch : neutralSwatch();
    }

    /// The colour that an item's box stands on.
    [[nodiscard]] QColor groundOf(ItemId group) const {
        const bool isShaded = scene.outline->items[group].depth % 2 == 1;
        return mix(theme.canvas, theme.text, isShaded ? 0.03F : 0.0F);
    }
};

} // namespace halfscope::ui
