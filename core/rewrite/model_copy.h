#pragma once

#include "core/base/unique_names.h"
#include "core/model/model.h"

#include <onnx/onnx_pb.h>

namespace halfscope {

/// An editable copy of a model's messages, fields unknown to us included. Its weights are still addresses.
/// Nodes that shared a name are renamed, since ONNX Runtime refuses them.
class ModelCopy {
public:
    explicit ModelCopy(const Model& model);

    onnx::ModelProto& proto() { return *m_proto; }
    onnx::GraphProto& graph(GraphId graph) { return *m_graphs[graph]; }
    onnx::NodeProto& node(NodeId node) { return *m_nodes[node]; }

    /// A node with a name of its own that is in no graph yet.
    onnx::NodeProto& makeNode(const std::string& name);
    /// Makes `nodes` the graph's node list.
    void setNodes(GraphId graph, const std::vector<onnx::NodeProto*>& nodes);

private:
    void link(const Model& model, GraphId id, onnx::GraphProto& copy);

    google::protobuf::Arena m_arena;
    onnx::ModelProto* m_proto;
    IdVector<GraphId, onnx::GraphProto*> m_graphs;
    IdVector<NodeId, onnx::NodeProto*> m_nodes;
    UniqueNames m_nodeNames;
};

} // namespace halfscope
