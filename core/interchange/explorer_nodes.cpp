#include "core/interchange/explorer_nodes.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace halfscope {
namespace {

using NameSet = std::unordered_set<std::string>;

class ExplorerWalk {
public:
    explicit ExplorerWalk(const Model& model) : m_model(&model) {
        for (const ValueId id : model.values.ids())
            m_values.try_emplace({model.values[id].graph, model.values[id].name}, id);
    }

    /// `own` is the same graph in the model, if it has it. The nodes go to `shown`, with `prefix` before their names.
    void addGraph(const onnx::GraphProto& graph, GraphId own, ExplorerNodes* shown, const std::string& prefix) {
        NameSet taken;
        for (const onnx::NodeProto& node : graph.node()) {
            const std::string id = prefix + claim(node.name().empty() ? "node" : node.name(), taken);
            const std::vector<ValueId> outputs = outputsOf(node, own);
            if (shown)
                (*shown)[id] = outputs;
            forEachBody(node, [&](const onnx::GraphProto& body, std::string_view attribute) {
                const std::string bodyId = formatted("{}/{}", id, attribute);
                const GraphId ownBody = bodyOf(outputs, attribute);
                if (node.op_type() == "If" && node.domain().empty())
                    addGraph(body, ownBody, shown, bodyId + "/");
                else if (shown == &result.byId[result.mainId])
                    addGraph(body, ownBody, &result.byId[bodyId], "");
                else // The adapter shows no loop within a loop, but counts its names.
                    addGraph(body, ownBody, nullptr, "");
            });
        }
    }

    ExplorerGraphs result;

private:
    /// As onnx-ir's NameFixPass does it: names are unique in their graph, but the numbers run on through the model.
    std::string claim(const std::string& wanted, NameSet& taken) {
        std::string name = wanted;
        while (!taken.insert(name).second)
            name = formatted("{}_{}", wanted, ++m_repeats[wanted]);
        return name;
    }

    [[nodiscard]] std::vector<ValueId> outputsOf(const onnx::NodeProto& node, GraphId graph) const {
        std::vector<ValueId> outputs;
        for (const std::string& name : node.output())
            if (const auto found = m_values.find({graph, name}); found != m_values.end())
                outputs.push_back(found->second);
        return outputs;
    }

    [[nodiscard]] GraphId bodyOf(const std::vector<ValueId>& outputs, std::string_view attribute) const {
        const NodeId owner = outputs.empty() ? none<NodeId> : m_model->values[outputs.front()].producer;
        if (owner != none<NodeId>)
            for (const GraphId body : m_model->nodes[owner].bodies)
                if (m_model->graphs[body].attribute == attribute)
                    return body;
        return none<GraphId>;
    }

    const Model* m_model;
    std::map<std::pair<GraphId, std::string_view>, ValueId> m_values;
    std::unordered_map<std::string, int> m_repeats;
};

} // namespace

Result<ExplorerGraphs> findExplorerGraphs(const Model& model) {
    HS_ASSIGN(const std::shared_ptr<const ModelFile> file, ModelFile::read(model.file->path()));
    const onnx::GraphProto& graph = file->proto().graph();
    ExplorerWalk walk(model);
    walk.result.mainId = graph.has_name() ? graph.name() : "<main>";
    walk.addGraph(graph, mainGraph, &walk.result.byId[walk.result.mainId], "");
    return std::move(walk.result);
}

} // namespace halfscope
