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
};

/// One tensor's way from the box that makes it to one that reads it. Neither is a group.
struct Flow {
    ItemId from;
    ItemId to;
    ValueId value;
    Use use; ///< Its node is none where the tensor leaves a graph.
};

/// A tensor that is named on the boxes that it joins, in place of lines.
struct StubTensor {
    std::string name; ///< Its role, such as "mask". Several may share one.
    ItemId from;
    ItemId firstReader;
};

/// Where a child stands in a group that has the shape of a U.
enum class Arm : std::uint8_t { Down, Bottom, Up };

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
    /// For a node, the float inputs that come from weights and from folded nodes.
    std::vector<ValueId> operands;

    /// Not empty for a U: the positions of the children that face each other, from the top down.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> levels;
    Arm arm = Arm::Down;
    bool isBundle = false; ///< A group of nothing but inputs and outputs, such as a decoder's cache.

    [[nodiscard]] bool isGroup() const { return kind == Kind::Group; }
    /// Whether it stands for inputs or outputs.
    [[nodiscard]] bool isEnd() const { return isBundle || kind == Kind::Input || kind == Kind::Output; }
    [[nodiscard]] bool isStack() const { return repeats > 0 && repeats == children.size(); }
};

/// A model as nested boxes. A parent's id is below its children's, and no group has a cycle.
struct Outline {
    IdVector<ItemId, Item> items;
    /// The item that shows a node, or that it is folded into.
    IdVector<NodeId, ItemId> itemOf;
    std::vector<Flow> flows; ///< Stubs are not among them.
    std::unordered_map<ValueId, StubTensor> stubs;

    /// The nodes in or below an item, folded ones included, in ascending order.
    [[nodiscard]] std::vector<NodeId> nodesIn(ItemId item) const;
    [[nodiscard]] bool contains(ItemId outer, ItemId inner) const;
};

using OutlinePtr = std::shared_ptr<const Outline>;

OutlinePtr makeOutline(const Model& model, const ScopeTree& scopes, const OutlineOptions& options);

} // namespace halfscope
