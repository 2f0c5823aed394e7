#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

namespace halfscope {

/// Some nodes of one graph, with all that they need to stand alone. Each list ascends.
struct Stretch {
    GraphId graph = mainGraph;
    /// Those that were chosen, and those that make their constants and sequences. Bodies go with their owners.
    std::vector<NodeId> nodes;
    std::size_t chosenNodes = 0;
    std::vector<ValueId> weights;
    /// What the rest of the model gives it, and the weights whose data is missing. One that may be fed is in both
    /// lists.
    std::vector<ValueId> inputs;
    /// What the rest of the model reads of it, and what nothing reads.
    std::vector<ValueId> outputs;
};

/// The nodes need not be connected, and a path between two of them may lead through others. Fails if they lie in
/// different graphs.
Result<Stretch> findStretch(const Model& model, std::vector<NodeId> chosen);

/// The nodes that have these ids or lie in these scopes. Fails if one names nothing.
Result<std::vector<NodeId>> findNodes(const Model& model, std::span<const std::string> ids,
                                      std::span<const std::string> scopes);

} // namespace halfscope
