#pragma once

#include "core/model/model.h"

namespace halfscope {

/// Finds the tensors of a converted model in its original: by their producers' names, or else by their own.
class Counterparts {
public:
    Counterparts(const Model& original, const Model& converted);

    /// none<ValueId> for a tensor that the conversion added.
    [[nodiscard]] ValueId of(ValueId converted) const;

private:
    void pairBodies(GraphId converted, GraphId original);
    [[nodiscard]] std::string idInOriginal(GraphId graph, const std::string& id) const;
    [[nodiscard]] NodeId namesakeOf(const Node& converted) const;

    const Model* m_original;
    const Model* m_converted;
    /// For each body of the converted model, its owner's counterpart. The ids in a body start with the owner's, and
    /// that changes when an owner with no name gets a renamed output.
    IdVector<GraphId, NodeId> m_owners;
};

} // namespace halfscope
