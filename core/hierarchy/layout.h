#pragma once

#include "core/base/id_vector.h"
#include "core/hierarchy/columns.h"
#include "core/hierarchy/outline.h"

#include <optional>

namespace halfscope {

struct Point {
    double x = 0;
    double y = 0;
};

/// A point that an edge passes straight up or down; or sideways, if it is level.
struct Waypoint {
    double x = 0;
    double y = 0;
    bool isLevel = false;
};

/// The boxes of one group, and the edges among them and through its border.
struct Diagram {
    /// Stands for a box at the outer end of an edge. Edges enter at the top of the border, and leave at the bottom.
    static constexpr auto border = none<std::uint32_t>;

    struct Box {
        Point size; ///< Its width is a multiple of four.
        Arm arm = Arm::Down;
    };

    struct End {
        std::uint32_t box = border;
        /// The place of an open group's port, from its centre. Without one, the layout chooses.
        std::optional<double> offset;
    };

    /// It runs to a later box. Those of one net carry the same tensors, and share their ports and lanes.
    struct Edge {
        End from;
        End to;
        std::uint32_t net = 0;
    };

    std::vector<Box> boxes;
    std::vector<Edge> edges;
    /// As in Item. The skips of a U are not among the edges.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> levels;
};

/// In pixels, from the top left corner. Data flows downward, but for the second arm of a U.
struct Layout {
    Point size;
    std::vector<Point> centres;
    std::vector<std::vector<Waypoint>> routes;
    /// For a U, the sides of the free space between its arms.
    double gutterLeft = 0;
    double gutterRight = 0;

    void moveBy(Point distance);
    /// Turns it upside down.
    void flip();
};

/// Some boxes of a diagram, as one of their own. Edges to the others end on its border.
struct Excerpt {
    Excerpt(const Diagram& whole, std::vector<std::uint32_t> chosenBoxes);

    Diagram diagram;
    std::vector<std::uint32_t> boxes; ///< Their places in the whole, ascending, like `edges`.
    std::vector<std::size_t> edges;
    Layout layout;

    [[nodiscard]] std::uint32_t placeOf(std::uint32_t boxOfWhole) const;
    /// Adds its centres, and its routes behind what `whole` has of them already.
    void copyTo(Layout& whole) const;
};

Layout layOut(const Diagram& diagram, const ColumnFinder& findColumns);

// The two kinds of layout that layOut() chooses between.

/// For a connected diagram.
Layout layOutInRows(const Diagram& diagram, const ColumnFinder& findColumns);
/// For one with levels.
Layout layOutAsU(const Diagram& diagram, const ColumnFinder& findColumns);

} // namespace halfscope
