#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

namespace halfscope {

/// For each part of one model, its counterpart in the other, or none. No two parts share one.
struct Partners {
    IdVector<NodeId, NodeId> nodes;
    IdVector<ValueId, ValueId> values;
    IdVector<GraphId, GraphId> graphs;

    Partners() = default;
    explicit Partners(const Model& model)
        : nodes(model.nodes.size(), none<NodeId>), values(model.values.size(), none<ValueId>),
          graphs(model.graphs.size(), none<GraphId>) {}

    [[nodiscard]] bool has(NodeId node) const { return nodes[node] != none<NodeId>; }
    [[nodiscard]] bool has(ValueId value) const { return values[value] != none<ValueId>; }
};

/// Which parts of two models stand for each other. It is a guess: whether they are the same is checked afterwards.
struct Pairing {
    Partners ofFirst;
    Partners ofSecond;
};

using NodePair = std::pair<NodeId, NodeId>;
using ValuePair = std::pair<ValueId, ValueId>;

/// By ids, then by output names, then by structure. Where the names mislead, as numbered ones do once a node is
/// inserted, structure goes first. Reads the first bytes of the weights.
Result<Pairing> pairModels(const Model& first, const Model& second, const JobContext& job = {});

/// The pairing in which just these nodes are paired. An owner must come before the nodes in its bodies.
Pairing pairingOf(const Model& first, const Model& second, std::span<const NodePair> nodes);

/// The value in front of the Casts and Identities that the other model lacks.
ValueId pastLoneCasts(const Model& model, const Partners& partners, ValueId value);

/// The models' inputs that can be fed, by name. The rest pair in order, if both have as many left.
std::vector<ValuePair> pairInputs(const Model& first, const Model& second);
std::vector<ValuePair> pairOutputs(const Model& first, const Model& second);

} // namespace halfscope
