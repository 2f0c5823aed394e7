#pragma once

#include "core/model/model.h"

#include <span>

namespace halfscope {

/// How the nodes and values of a rewritten model come from those of an earlier one.
class Lineage {
public:
    struct Origin {
        std::vector<NodeId> members;  ///< The earlier nodes whose work it does.
        NodeId anchor = none<NodeId>; ///< The earlier node at whose place it stands.
        bool isNew = false;
        /// Whether it overflows where its members do, as against computing in float32 inside.
        bool sumsInHalf = false;
    };

    /// That of a model from itself.
    Lineage() = default;
    Lineage(IdVector<NodeId, Origin> nodes, IdVector<ValueId, std::vector<ValueId>> values,
            IdVector<ValueId, int> exponents = {})
        : m_isIdentity(false), m_nodes(std::move(nodes)), m_values(std::move(values)),
          m_exponents(std::move(exponents)) {}

    [[nodiscard]] Origin originOf(NodeId node) const;
    /// The earlier values whose elements it holds. None if it holds others too.
    [[nodiscard]] std::vector<ValueId> sourcesOf(ValueId value) const;
    /// It holds those elements times 2 to the power of minus this.
    [[nodiscard]] int exponentOf(ValueId value) const { return m_exponents.empty() ? 0 : m_exponents[value]; }

    /// The earlier nodes whose work these do, ascending.
    [[nodiscard]] std::vector<NodeId> membersOf(std::span<const NodeId> nodes) const;
    /// The nodes that stand at the places of earlier ones, which must be ascending.
    [[nodiscard]] std::vector<NodeId> standingFor(std::span<const NodeId> earlier) const;

    /// The lineage across this rewrite and the `next`.
    [[nodiscard]] Lineage then(const Lineage& next) const;

private:
    bool m_isIdentity = true;
    IdVector<NodeId, Origin> m_nodes;
    IdVector<ValueId, std::vector<ValueId>> m_values;
    IdVector<ValueId, int> m_exponents; ///< Empty if nothing is scaled.
};

} // namespace halfscope
