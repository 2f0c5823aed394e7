#pragma once

#include "ui/graph/box_style.h"

#include <QPainterPath>

namespace halfscope::ui {

/// Which groups are open. A stack that is not shows its layers as cells, and the first open one beside them.
using Expansion = IdVector<ItemId, bool>;

/// Some tensors on their way between two shown boxes.
struct Connection {
    ItemId from = rootItem;
    ItemId to = rootItem;
    std::vector<ValueId> values;

    bool operator==(const Connection&) const = default;
};

/// A connection that is drawn as a line.
struct Wire {
    enum class Kind : std::uint8_t {
        Whole,
        Skip,   ///< Across a U.
        LeadIn, ///< Only its part in a layer that is opened beside its stack, like the next.
        LeadOut
    };

    Connection connection;
    Kind kind = Kind::Whole;
    std::vector<Use> uses;
    QPainterPath path;
    QRectF bounds;
    QPointF heading;   ///< A step of one pixel in the direction in which it ends.
    QPointF beforeEnd; ///< Where there is room for a mark.
};

/// A connection that is drawn on one of its boxes: a named tag, or with no text, a pin for a weight.
struct Stub {
    Connection connection;
    QString text;
    QRectF rect; ///< From the box's top left corner.
};

/// An outline laid out with some groups open. It is frozen, and holds nothing that a plan changes.
struct Scene {
    enum class Form : std::uint8_t { Hidden, Closed, Open, Stack, Cell };

    struct Box {
        QRectF rect; ///< Null for an item inside a closed group.
        Form form = Form::Hidden;
        bool flowsUp = false;         ///< As in the second arm of a U.
        ItemId beside = none<ItemId>; ///< For a stack, the layer that is open.
        std::vector<Stub> stubs;
    };

    OutlinePtr outline;
    IdVector<ItemId, Box> boxes;
    std::vector<Wire> wires;
    bool hasFallback = false;

    [[nodiscard]] QRectF bounds() const { return boxes[rootItem].rect; }
    [[nodiscard]] bool isOpen(ItemId item) const { return boxes[item].form == Form::Open; }
    /// The box, with the layer beside it if it has one.
    [[nodiscard]] QRectF extentOf(ItemId item) const;
    /// A layer's cell in its stack, whether the layer is open or not.
    [[nodiscard]] QRectF cellOf(ItemId layer) const;
    /// The item, or the closed group that hides it.
    [[nodiscard]] ItemId shownFor(ItemId item) const;
    /// The innermost item at a point; the root if there is none.
    [[nodiscard]] ItemId itemAt(QPointF point) const;
    /// The stub at a point, or else the nearest wire within `reach` that no box or title covers. Null if there is none.
    [[nodiscard]] const Connection* connectionAt(QPointF point, double reach) const;
    /// All that enters a shown item, or all that leaves it.
    [[nodiscard]] std::vector<Connection> connectionsOf(ItemId item, bool entering) const;
    /// The outermost items that lie wholly in an area, and the closed ones that it touches.
    [[nodiscard]] std::vector<ItemId> itemsIn(const QRectF& area) const;
    /// The item that an arrow key leads to: along an edge up or down, or to the side. `from` if there is none.
    [[nodiscard]] ItemId neighbour(ItemId from, QPoint direction) const;
};

using ScenePtr = std::shared_ptr<const Scene>;

} // namespace halfscope::ui
