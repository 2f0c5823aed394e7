#pragma once

#include "core/compare/pairing.h"
#include "core/hierarchy/outline.h"

namespace halfscope {

/// Where the parts of one model's picture are found in the other's. Unlike partners, several may share a place.
struct ItemLinks {
    /// A node's partner. For one with none, the node that makes what it leads to, such as the one it was fused into.
    IdVector<NodeId, NodeId> nodes;
    /// For a group, the box that holds most nearly the same nodes.
    IdVector<ItemId, ItemId> items;
};

/// `partners` are those of `model`.
ItemLinks linkItems(const Model& model, const Outline& outline, const Partners& partners, const Model& other,
                    const Outline& otherOutline);

} // namespace halfscope
