#pragma once

#include "core/hierarchy/layout.h"
#include "ui/graph/scene.h"

namespace halfscope::ui {

/// How a scene's wires run through its open groups, before anything has a size.
struct Wiring {
    /// A wire's part in one group: an edge of that group's diagram.
    struct Piece {
        ItemId group;
        std::size_t edge;
    };

    /// The edges of each open group. Their nets are numbered over the whole scene.
    std::unordered_map<ItemId, std::vector<Diagram::Edge>> edges;
    /// For each wire, from its start to its end. A skip has none.
    std::vector<std::vector<Piece>> pieces;
    /// For each wire, the group in which it turns from leaving groups to entering them.
    std::vector<ItemId> tops;
};

/// Adds the wires to a scene whose boxes have their forms.
Wiring addWires(Scene& scene);

/// Gives a wire its path through the points.
void route(Wire& wire, const std::vector<Waypoint>& points);

} // namespace halfscope::ui
