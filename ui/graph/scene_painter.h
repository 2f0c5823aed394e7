#pragma once

#include "ui/document/document.h"
#include "ui/graph/marks.h"
#include "ui/graph/scene.h"

class QPainter;

namespace halfscope::ui {

/// Everything that decides how a scene looks. The analysis must have the scene's outline.
struct Look {
    const Scene& scene;
    const Analysis& analysis;
    const BoxStyle& style;
    Theme theme;
    ColorMode mode = ColorMode::Risk;
    std::span<const ItemId> selected;               ///< Shown items, sorted.
    const IdVector<ItemId, bool>* traced = nullptr; ///< If set, all other items fade.
    const ItemMarks* marks = nullptr;               ///< If set, they replace the mode.

    [[nodiscard]] Swatch swatchOf(ItemId item) const;
};

/// Paints the part of the scene in `area`; the painter is in scene coordinates.
/// The work follows what is visible, and detail that would be too small at `zoom` is left out.
void paintScene(QPainter& painter, const Look& look, const QRectF& area, double zoom);

/// Whether the export has a Cast on the link.
bool hasCast(const Plan& plan, const Outline& outline, const Item& group, const Link& link);

/// Whether the runtime would copy it between the CPU and CUDA.
bool hasCopy(const Placement& placement, const Link& link);

/// "345 nodes · 12 blocked · 8% CPU".
QString summaryOf(const ItemFacts& facts);

/// The marks of a planned Cast and of a copy, and the tag of a blocked node. The legend shows them too.
void paintCastMark(QPainter& painter, const Theme& theme, QPointF centre);
void paintFusedOutline(QPainter& painter, const Theme& theme, const QRectF& rect);
void paintCopyMark(QPainter& painter, const Theme& theme, QPointF centre);
void paintBlockedTag(QPainter& painter, const Theme& theme, const QFont& font, QPointF centre);

} // namespace halfscope::ui
