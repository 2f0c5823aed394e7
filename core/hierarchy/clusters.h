#pragma once

#include "core/hierarchy/leaves.h"

namespace halfscope {

/// A leaf, or a group of clusters: an outline's tree, before it has ids and links.
struct Cluster {
    std::string label; ///< For a leaf, the scopes that held nothing else.
    ScopeId scope = none<ScopeId>;
    std::size_t repeats = 0;
    std::vector<LeafId> leaves; ///< All below it, ascending.
    std::vector<Cluster> children;

    [[nodiscard]] bool isLeaf() const { return children.empty(); }
};

/// The drawn edges between sibling clusters, each once.
struct SiblingGraph {
    std::vector<std::vector<std::uint32_t>> before;
    std::vector<std::vector<std::uint32_t>> after;
};

SiblingGraph connectSiblings(const Leaves& leaves, const std::vector<Cluster>& siblings);

/// Groups the leaves by scope. A scope that the data flow leaves and enters again becomes several groups.
Cluster clusterByScope(const Leaves& leaves);

/// Puts each chain of like blocks, such as layers.0 to layers.11, into a group of its own.
void stackRepeats(const Model& model, const Leaves& leaves, Cluster& cluster);

/// Folds what only prepares stubs, such as masks and positions, into one group beside the main flow.
void foldSideWork(const Leaves& leaves, Cluster& root);

/// Divides each group that is too large to read, where the fewest tensors are live.
void cutLargeGroups(const Model& model, const Leaves& leaves, Cluster& cluster);

/// A group that holds `members`, which are in flow order.
Cluster wrap(std::string label, std::vector<Cluster> members);

} // namespace halfscope
