#include "core/rewrite/model_copy.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"

namespace halfscope {

ModelCopy::ModelCopy(const Model& model)
    : m_proto(google::protobuf::Arena::Create<onnx::ModelProto>(&m_arena)), m_graphs(model.graphs.size()),
      m_nodes(model.nodes.size()) {
    *m_proto = model.file->proto();
    for (const Node& node : model.nodes)
        m_nodeNames.reserve(node.name);
    link(model, mainGraph, *m_proto->mutable_graph());
}

void ModelCopy::link(const Model& model, GraphId id, onnx::GraphProto& copy) {
    const Graph& graph = model.graphs[id];
    m_graphs[id] = &copy;
    std::unordered_map<const onnx::NodeProto*, onnx::NodeProto*> copies;
    copies.reserve(graph.nodes.size());
    for (int index = 0; index < copy.node_size(); ++index)
        copies[&graph.proto->node(index)] = copy.mutable_node(index);

    UniqueNames namesHere;
    for (const NodeId nodeId : graph.nodes) {
        const Node& node = model.nodes[nodeId];
        onnx::NodeProto& proto = *(m_nodes[nodeId] = copies.at(node.proto));
        if (!node.name.empty() && !namesHere.reserve(node.name))
            proto.set_name(m_nodeNames.claim(proto.name()));
        auto body = node.bodies.begin();
        forEachBody(proto, [&](onnx::GraphProto& bodyCopy) { link(model, *body++, bodyCopy); });
    }
}

onnx::NodeProto& ModelCopy::makeNode(const std::string& name) {
    auto& node = *google::protobuf::Arena::Create<onnx::NodeProto>(&m_arena);
    node.set_name(m_nodeNames.claim(name));
    return node;
}

void ModelCopy::setNodes(GraphId graph, const std::vector<onnx::NodeProto*>& nodes) {
    // All of them live in our arena, so they can change places without being copied.
    auto& list = *m_graphs[graph]->mutable_node();
    list.UnsafeArenaExtractSubrange(0, list.size(), nullptr);
    for (onnx::NodeProto* node : nodes)
        list.UnsafeArenaAddAllocated(node);
}

} // namespace halfscope
