#include "core/load/graph_index.h"

#include "core/base/text.h"
#include "core/load/node_order.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace halfscope {
namespace {

class GraphIndexer {
public:
    GraphIndexer(Model& model, const InlinedCalls& inlined) : m_model(model), m_inlined(inlined) {}

    GraphId addGraph(const onnx::GraphProto& proto, NodeId owner, std::string_view attribute) {
        const GraphId graph = m_model.graphs.add({.proto = &proto, .owner = owner, .attribute = attribute});
        m_scopes.emplace_back().reserve(proto.node_size() + proto.initializer_size());
        for (const auto& input : proto.input()) {
            const ValueId value = define(input.name(), graph);
            m_model.values[value].isGraphInput = true;
            m_model.values[value].canBeFed = true;
            m_model.graphs[graph].inputs.push_back(value);
        }
        for (const auto& tensor : proto.initializer())
            addInitializer(tensor, graph);
        for (const auto& sparse : proto.sparse_initializer()) {
            const std::string& name = sparse.values().name();
            const ValueId value = m_scopes.back().contains(name) ? find(name, graph) : define(name, graph);
            m_model.graphs[graph].sparseInitializers.push_back(value);
        }
        for (const onnx::NodeProto* node : sortedNodes(proto))
            addNode(*node, graph);
        for (const auto& output : proto.output()) {
            const ValueId value = find(output.name(), graph);
            m_model.values[value].isGraphOutput = true;
            m_model.graphs[graph].outputs.push_back(value);
        }
        m_scopes.pop_back();
        return graph;
    }

private:
    void addInitializer(const onnx::TensorProto& tensor, GraphId graph) {
        const auto known = m_scopes.back().find(tensor.name());
        const bool isInput = known != m_scopes.back().end() && !m_model.values[known->second].constant;
        const ValueId value = isInput ? known->second : define(tensor.name(), graph);
        m_model.values[value].constant = &tensor;
        m_model.values[value].canBeFed = isInput && m_model.file->proto().ir_version() >= onnx::IR_VERSION_2019_1_22;
        m_model.graphs[graph].initializers.push_back(value);
    }

    void addNode(const onnx::NodeProto& proto, GraphId graph) {
        const auto call = m_inlined.callOf.find(&proto);
        const NodeId node = m_model.nodes.add({.proto = &proto,
                                               .name = proto.name(),
                                               .op = *m_ops.emplace(proto.op_type()).first,
                                               .domain = canonicalDomain(proto.domain()),
                                               .graph = graph,
                                               .call = call == m_inlined.callOf.end() ? none<CallId> : call->second});
        m_model.graphs[graph].nodes.push_back(node);
        std::uint32_t slot = 0;
        for (const std::string& name : proto.input()) {
            const ValueId value = name.empty() ? none<ValueId> : find(name, graph);
            m_model.nodes[node].inputs.push_back(value);
            if (value != none<ValueId>)
                m_model.values[value].uses.push_back({node, slot});
            ++slot;
        }
        forEachBody(proto, [&](const onnx::GraphProto& body, std::string_view attribute) {
            const GraphId added = addGraph(body, node, attribute);
            m_model.nodes[node].bodies.push_back(added);
        });
        for (const std::string& name : proto.output()) {
            const ValueId value = name.empty() ? none<ValueId> : define(name, graph);
            m_model.nodes[node].outputs.push_back(value);
            if (value != none<ValueId>)
                m_model.values[value].producer = node;
        }
        const Node& added = m_model.nodes[node];
        if (added.is("Constant") && added.output(0) != none<ValueId>)
            if (const auto* attribute = findAttribute(proto, "value"); attribute && attribute->has_t())
                m_model.values[added.output(0)].constant = &attribute->t();
    }

    ValueId define(std::string_view name, GraphId graph) {
        const ValueId value = m_model.values.add({.name = name, .graph = graph});
        if (!m_scopes.back().insert_or_assign(name, value).second)
            noteDefect(formatted("tensor '{}' is defined twice", printable(name)));
        return value;
    }

    /// A name that nothing defines still gets a value, so that a broken model can be looked at.
    ValueId find(std::string_view name, GraphId graph) {
        for (const auto& scope : m_scopes | std::views::reverse)
            if (const auto found = scope.find(name); found != scope.end())
                return found->second;
        noteDefect(formatted("tensor '{}' is used, but nothing makes it or it is part of a cycle", printable(name)));
        return define(name, graph);
    }

    void noteDefect(std::string defect) {
        if (m_model.defect.empty())
            m_model.defect = std::move(defect);
    }

    Model& m_model;
    const InlinedCalls& m_inlined;
    std::vector<std::unordered_map<std::string_view, ValueId>> m_scopes;
    /// Nodes of one type share its text, which every pass compares and so finds in the cache.
    std::unordered_set<std::string_view> m_ops;
};

} // namespace

void indexGraphs(Model& model, const InlinedCalls& inlined) {
    GraphIndexer(model, inlined).addGraph(model.file->proto().graph(), none<NodeId>, {});
    model.calls = inlined.calls;
}

} // namespace halfscope
