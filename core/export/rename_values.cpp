#include "core/export/rename_values.h"

#include "core/rewrite/model_copy.h"

namespace halfscope {

void renameValues(const Model& model, ModelCopy& copy, const IdVector<ValueId, std::string>& names) {
    const auto rename = [&](const std::vector<ValueId>& values, const auto& nameAt) {
        for (int slot = 0; std::cmp_less(slot, values.size()); ++slot)
            if (values[slot] != none<ValueId>)
                *nameAt(slot) = names[values[slot]];
    };
    for (const NodeId id : model.nodes.ids()) {
        rename(model.nodes[id].inputs, [&](int slot) { return copy.node(id).mutable_input(slot); });
        rename(model.nodes[id].outputs, [&](int slot) { return copy.node(id).mutable_output(slot); });
    }
    for (const GraphId id : model.graphs.ids()) {
        const Graph& graph = model.graphs[id];
        onnx::GraphProto& proto = copy.graph(id);
        rename(graph.inputs, [&](int slot) { return proto.mutable_input(slot)->mutable_name(); });
        rename(graph.outputs, [&](int slot) { return proto.mutable_output(slot)->mutable_name(); });
        rename(graph.initializers, [&](int slot) { return proto.mutable_initializer(slot)->mutable_name(); });
        rename(graph.sparseInitializers,
               [&](int slot) { return proto.mutable_sparse_initializer(slot)->mutable_values()->mutable_name(); });
        std::unordered_map<std::string_view, ValueId> made;
        std::vector<onnx::NodeProto*> sorted;
        for (const NodeId node : graph.nodes) {
            sorted.push_back(&copy.node(node));
            for (const ValueId output : present(model.nodes[node].outputs))
                made.emplace(model.values[output].name, output);
        }
        copy.setNodes(id, sorted);
        auto& infos = *proto.mutable_value_info();
        const auto isStale = [&](const onnx::ValueInfoProto& info) { return !made.contains(info.name()); };
        infos.erase(std::ranges::remove_if(infos, isStale).begin(), infos.end());
        for (onnx::ValueInfoProto& info : infos)
            info.set_name(names[made.at(info.name())]);
    }
}

} // namespace halfscope
