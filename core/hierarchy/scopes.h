#pragma once

#include "core/model/model.h"

namespace halfscope {

enum class ScopeId : std::uint32_t {};
inline constexpr ScopeId rootScope{0};

struct Scope {
    std::string name;
    std::string path;      ///< The names from the root down, joined by '/'. Block lists store this.
    std::string className; ///< The module's class, where the exporter recorded it.
    ScopeId parent = none<ScopeId>;
    int depth = 0;
    /// The If, Loop or Scan node that this scope stands for; its bodies are the scopes below.
    NodeId owner = none<NodeId>;
};

/// The modules that the model's nodes came from. A parent's id is below its children's.
struct ScopeTree {
    IdVector<ScopeId, Scope> scopes;
    IdVector<NodeId, ScopeId> scopeOf;
    IdVector<GraphId, ScopeId> scopeOfGraph;
    std::unordered_map<std::string, ScopeId> byPath; ///< All but the root.

    [[nodiscard]] ScopeId commonAncestor(ScopeId first, ScopeId second) const;
    /// The child of `outer` that is or holds `inner`, which must be below `outer`.
    [[nodiscard]] ScopeId childToward(ScopeId outer, ScopeId inner) const;
    /// Leading and trailing slashes do not count. none<ScopeId> if there is no such scope.
    [[nodiscard]] ScopeId find(std::string_view path) const;
};

/// Takes scopes from the exporter's `namespace` metadata, else from node names.
/// A node with neither joins the innermost scope that holds all its consumers.
ScopeTree findScopes(const Model& model);

/// The node's name without its scopes.
std::string shortName(const Node& node);

} // namespace halfscope
