#include "core/load/identity.h"

#include "core/base/text.h"
#include "core/base/unique_names.h"
#include "core/model/model_file.h"

#include "core/base/formatted.h"
#include <onnx/onnx_pb.h>
#include <xxhash.h>

namespace halfscope {
namespace {

class Hash {
public:
    void add(std::string_view text) { m_value = XXH3_64bits_withSeed(text.data(), text.size(), m_value); }
    void add(std::int64_t number) { m_value = XXH3_64bits_withSeed(&number, sizeof number, m_value); }
    [[nodiscard]] std::string text() const { return formatted("{:016x}", m_value); }

private:
    std::uint64_t m_value = 0;
};

std::string qualifier(const Model& model, GraphId graph) {
    const Graph& body = model.graphs[graph];
    return graph == mainGraph ? "" : formatted("{}/{}/", model.nodes[body.owner].id, printable(body.attribute));
}

void assignNodeIds(Model& model, GraphId graph, UniqueNames& taken) {
    const std::string prefix = qualifier(model, graph);
    const std::vector<NodeId>& nodes = model.graphs[graph].nodes;
    std::unordered_map<std::string_view, int> bearers;
    bearers.reserve(nodes.size());
    for (const NodeId node : nodes)
        ++bearers[model.nodes[node].name];
    // Real names go first, so that a made-up id never takes one.
    for (const NodeId id : nodes)
        if (Node& node = model.nodes[id]; !node.name.empty() && bearers[node.name] == 1)
            node.id = taken.claim(prefix + printable(node.name), "#");
    for (const NodeId id : nodes) {
        Node& node = model.nodes[id];
        if (!node.id.empty())
            continue;
        auto outputs = present(node.outputs);
        const std::string_view output = outputs.empty() ? "" : model.values[outputs.front()].name;
        node.id = taken.claim(
            formatted("{}{}@{}", prefix, printable(node.name.empty() ? node.op : node.name), printable(output)), "#");
    }
}

} // namespace

void assignIds(Model& model) {
    UniqueNames nodeIds;
    for (const GraphId graph : model.graphs.ids())
        assignNodeIds(model, graph, nodeIds);
    UniqueNames valueIds;
    for (const bool inMainGraph : {true, false})
        for (Value& value : model.values)
            if ((value.graph == mainGraph) == inMainGraph)
                value.id = valueIds.claim(qualifier(model, value.graph) + printable(value.name), "#");

    model.nodeById.reserve(model.nodes.size());
    for (const NodeId node : model.nodes.ids())
        model.nodeById.emplace(model.nodes[node].id, node);
    model.valueById.reserve(model.values.size());
    for (const ValueId value : model.values.ids())
        model.valueById.emplace(model.values[value].id, value);
}

std::string structureFingerprint(const Model& model) {
    Hash hash;
    for (const Node& node : model.nodes) {
        hash.add(node.id);
        hash.add(node.op);
        for (const ValueId value : valuesAround(node))
            hash.add(model.values[value].id);
        for (const auto& attribute : node.proto->attribute())
            if (!attribute.has_t() && !attribute.has_sparse_tensor() && !attribute.has_g())
                hash.add(attribute.SerializeAsString());
    }
    for (const Value& value : model.values) {
        if (!value.constant)
            continue;
        hash.add(value.constant->data_type());
        for (const std::int64_t dim : value.constant->dims())
            hash.add(dim);
    }
    return hash.text();
}

Result<std::string> weightsFingerprint(const Model& model) {
    constexpr std::uint64_t bytesSampled = 256;
    Hash hash;
    for (const Value& value : model.values) {
        if (value.constant && isFloat(value.type.element)) {
            HS_ASSIGN(const std::string start, model.file->store().bytes(*value.constant, bytesSampled));
            hash.add(start);
        }
    }
    return hash.text();
}

} // namespace halfscope
