#pragma once

#include "core/hierarchy/scopes.h"

namespace halfscope {

enum class ItemId : std::uint32_t {};
inline constexpr ItemId rootItem{0};

/// What is done to make a graph readable. None of it changes the model.
struct OutlineOptions {
    bool foldsConstants = true;
    bool foldsShapeArithmetic = true;
    bool usesStubs = true;
    bool stacksRepeats = true;

    bool operator==(const OutlineOptions&) const = default;
};

/// All that flows from one child of a group to another.
struct Link {
    std::uint32_t from = 0; ///< Indexes the group's children, like `to`.
    std::uint32_t to = 0;
    std::vector<ValueId> values;
    std::vector<Use> uses; ///< The inputs that it feeds. A graph's output is not among them.
};

/// A box in the picture.
struct Item {
    enum class Kind : std::uint8_t { Group, Node, Input, Output, Weight };

    Kind kind = Kind::Group;
    std::string label;
    std::string detail;
    ItemId parent = none<ItemId>;
    std::uint32_t position = 0; ///< Among its parent's children.
    int depth = 0;
    NodeId node = none<NodeId>;
    ValueId value = none<ValueId>; ///< For an input, output or weight.
    ScopeId scope = none<ScopeId>; ///< For a group that stands for a scope, or for a part of one.
    std::size_t repeats = 0;       ///< For a stack, how many like blocks it holds.

    std::vector<ItemId> children; ///< Links run from earlier to later ones.
    std::vector<Link> links;
    /// Constants and shape arithmetic that are shown as part of this item.
    std::vector<NodeId> folded;
    /// Widely used tensors that enter or leave the item. They are named, not drawn as lines.
    std::vector<ValueId> stubsIn;
    std::vector<ValueId> stubsOut;

    [[nodiscard]] bool isGroup() const { return kind == Kind::Group; }
};

/// A model as nested boxes. A parent's id is below its children's, and no group has a cycle.
struct Outline {
    IdVector<ItemId, Item> items;
    /// The item that shows a node, or that it is folded into.
    IdVector<NodeId, ItemId> itemOf;
    std::unordered_map<ValueId, std::string> stubNames;

    /// The nodes in or below an item, folded ones included, in ascending order.
    [[nodiscard]] std::vector<NodeId> nodesIn(ItemId item) const;
    [[nodiscard]] bool contains(ItemId outer, ItemId inner) const;
};

using OutlinePtr = std::shared_ptr<const Outline>;

OutlinePtr makeOutline(const Model& model, const ScopeTree& scopes, const OutlineOptions& options);

} // namespace halfscope
