#pragma once

#include "core/hierarchy/outline.h"

namespace halfscope {

enum class LeafId : std::uint32_t {};

struct LeafEdge {
    LeafId from;
    ValueId value;
    Use use{none<NodeId>, 0};
    bool isStub = false;
};

/// A box with nothing inside it.
struct Leaf {
    Item::Kind kind = Item::Kind::Node;
    NodeId node = none<NodeId>;
    ValueId value = none<ValueId>;
    ScopeId scope = rootScope;
    std::vector<LeafEdge> inputs;
    std::vector<NodeId> folded;
};

/// The flat graph that an outline groups. Edges run from lower to higher ids.
struct Leaves {
    static constexpr const char* cacheName = "cache";

    IdVector<LeafId, Leaf> all;
    /// The model's scopes, and one more for each shared tensor that was lifted out of its first user.
    ScopeTree scopes;
    std::size_t ownScopes = 0; ///< How many of them are the model's.
    std::unordered_map<ValueId, std::string> stubNames;
};

/// Decides what is drawn, and folds the other nodes into their consumers.
Leaves findLeaves(const Model& model, const ScopeTree& scopes, const OutlineOptions& options);

/// Marks the edges of widely used tensors. Exporters file such a tensor's nodes under its first user, where they would
/// look like skip connections, so they are lifted to where all users can see them.
void makeStubs(const Model& model, Leaves& leaves);

/// Gathers the inputs and outputs that carry a decoder's state from step to step, and makes stubs of their edges.
void bundleCaches(const Model& model, Leaves& leaves);

} // namespace halfscope
