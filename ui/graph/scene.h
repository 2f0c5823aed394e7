#pragma once

#include "core/base/job.h"
#include "ui/graph/box_style.h"
#include "ui/graph/layout_service.h"

#include <QRectF>

namespace halfscope::ui {

using Expansion = IdVector<ItemId, bool>;

/// An outline laid out with some groups open. It is frozen, and holds nothing that a plan changes.
struct Scene {
    struct Box {
        QRectF rect;           ///< Null for an item inside a closed group.
        ArrangementPtr inside; ///< Set for an open group.
        QPointF origin;        ///< Where the arrangement starts.
    };

    OutlinePtr outline;
    IdVector<ItemId, Box> boxes;
    bool hasFallback = false;

    [[nodiscard]] QRectF bounds() const { return boxes[rootItem].rect; }
    [[nodiscard]] bool isOpen(ItemId item) const { return boxes[item].inside != nullptr; }
    /// The item, or the closed group that hides it.
    [[nodiscard]] ItemId shownFor(ItemId item) const;
    /// The innermost item at a point; the root if there is none.
    [[nodiscard]] ItemId itemAt(QPointF point) const;
    /// The outermost items that lie wholly in an area, and the closed ones that it touches.
    [[nodiscard]] std::vector<ItemId> itemsIn(const QRectF& area) const;
    /// The item that an arrow key leads to: along an edge up or down, or to the side. `from` if there is none.
    [[nodiscard]] ItemId neighbour(ItemId from, QPoint direction) const;
};

using ScenePtr = std::shared_ptr<const Scene>;

/// Waits for the layout process, so it is not for the UI thread.
Result<ScenePtr> buildScene(const OutlinePtr& outline, const Expansion& expansion, const BoxStyle& style,
                            LayoutService& layouts, const JobContext& job);

} // namespace halfscope::ui
