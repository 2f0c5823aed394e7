#include "core/rewrite/fusion/fuse.h"

#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"
#include "core/ops/schema_slots.h"
#include "core/rewrite/fusion/engine.h"
#include "core/rewrite/fusion/opset_upgrade.h"
#include "core/rewrite/model_copy.h"
#include <set>

namespace halfscope {
namespace {

/// Turns a draft into a model.
class Finisher {
public:
    Finisher(const Draft& draft, bool dropsDeadWeights)
        : m_draft(draft), m_copy(draft.source), m_dropsDeadWeights(dropsDeadWeights),
          m_nodes(draft.source.graphs.size()) {
        for (const Value& value : draft.values)
            m_names.reserve(value.name);
    }

    Result<ModelPtr> build(const JobContext& job) {
        IdVector<GraphId, std::vector<onnx::NodeProto*>> protos(m_nodes.size());
        for (const GraphId graph : m_nodes.ids())
            dropUnread(graph);
        for (const NodeId id : m_draft.liveNodes()) {
            m_nodes[m_draft.nodes[id].graph].push_back(id);
            protos[m_draft.nodes[id].graph].push_back(&write(id));
        }
        for (const GraphId graph : m_nodes.ids())
            m_copy.setNodes(graph, protos[graph]);
        for (const ValueId id : m_draft.values.ids())
            if (const Value& value = m_draft.values[id];
                value.constant && !value.uses.empty() && (isNew(id) || !m_draft.source.values[id].constant))
                *m_copy.graph(value.graph).add_initializer() = *value.constant;
        requireOpset(m_copy.proto(), "", m_draft.opset);
        constexpr std::int64_t firstWithFreeInitializers = 4;
        m_copy.proto().set_ir_version(std::max(m_copy.proto().ir_version(), firstWithFreeInitializers));

        const std::shared_ptr<ModelFile> file = m_draft.source.file->derive(m_draft.recipes);
        file->proto() = m_copy.proto();
        identify(mainGraph, file->proto().graph());
        return buildModel(file, job);
    }

    [[nodiscard]] Lineage lineageOf(const Model& model) const {
        IdVector<NodeId, Lineage::Origin> origins;
        IdVector<ValueId, std::vector<ValueId>> sources(model.values.size());
        for (const Node& node : model.nodes) {
            const NodeId id = m_draftNodeOf.at(node.proto);
            const Draft::History& history = m_draft.histories[id];
            origins.add({.members = history.members,
                         .anchor = history.anchor,
                         .isNew = m_draft.isNew(id) && !history.takesName,
                         .sumsInHalf = history.sumsInHalf});
            const Node& drafted = m_draft.nodes[id];
            for (const auto& [values, same] :
                 {std::pair(&node.inputs, &drafted.inputs), std::pair(&node.outputs, &drafted.outputs)})
                for (std::size_t slot = 0; slot < same->size(); ++slot)
                    if (const ValueId value = (*values)[slot];
                        value != none<ValueId> && sources[value].empty() && !addSources((*same)[slot], sources[value]))
                        sources[value].clear();
        }
        return {std::move(origins), std::move(sources)};
    }

private:
    [[nodiscard]] bool isNew(ValueId id) const { return static_cast<std::size_t>(id) >= m_draft.source.values.size(); }

    bool addSources(ValueId id, std::vector<ValueId>& sources) const {
        if (!isNew(id)) {
            sources.push_back(id);
            return true;
        }
        return !m_draft.rangeSources[id].empty() && std::ranges::all_of(m_draft.rangeSources[id], [&](ValueId source) {
            return addSources(source, sources);
        });
    }

    void dropUnread(GraphId id) {
        std::set<std::string_view> gone;
        for (const ValueId value : m_draft.source.graphs[id].initializers)
            if (const Value& now = m_draft.values[value];
                now.uses.empty() && !now.canBeFed && !now.isGraphOutput &&
                (m_dropsDeadWeights || !m_draft.source.values[value].uses.empty()))
                gone.insert(now.name);
        for (const NodeId node : m_draft.source.graphs[id].nodes)
            for (const ValueId output : present(m_draft.nodes[node].outputs))
                if (m_draft.histories[node].isGone)
                    gone.insert(m_draft.values[output].name);
        const auto drop = [&](auto& list) {
            list.erase(
                std::remove_if(list.begin(), list.end(), [&](const auto& each) { return gone.contains(each.name()); }),
                list.end());
        };
        drop(*m_copy.graph(id).mutable_initializer());
        drop(*m_copy.graph(id).mutable_value_info());
        // At the raised IR version, being listed as an input would make a weight replaceable.
        gone.clear();
        for (const ValueId input : m_draft.source.graphs[id].inputs)
            if (!m_draft.values[input].canBeFed)
                gone.insert(m_draft.values[input].name);
        drop(*m_copy.graph(id).mutable_input());
    }

    onnx::NodeProto& makeProto(NodeId id) {
        const Node& node = m_draft.nodes[id];
        const Draft::History& history = m_draft.histories[id];
        // It is named and filed like the node at whose place it stands, so that it lands in the same scope.
        const Node& anchor = m_draft.source.nodes[history.anchor];
        onnx::NodeProto& proto =
            history.takesName
                ? m_copy.node(history.anchor)
                : m_copy.makeNode(formatted("{}{}", anchor.name.substr(0, anchor.name.rfind('/') + 1), node.op));
        proto.set_op_type(node.proto->op_type());
        proto.set_domain(node.proto->domain());
        *proto.mutable_attribute() = node.proto->attribute();
        *proto.mutable_metadata_props() = anchor.proto->metadata_props();
        if (node.domain == microsoftDomain)
            requireOpset(m_copy.proto(), microsoftDomain, 1);
        return proto;
    }

    onnx::NodeProto& write(NodeId id) {
        const Node& node = m_draft.nodes[id];
        onnx::NodeProto& proto = m_draft.isNew(id) ? makeProto(id) : m_copy.node(id);
        for (const auto& [values, names] :
             {std::pair(&node.inputs, proto.mutable_input()), std::pair(&node.outputs, proto.mutable_output())}) {
            names->Clear();
            for (const ValueId value : *values)
                names->Add(value == none<ValueId> ? "" : std::string(m_draft.values[value].name));
        }
        if (m_draft.opset > m_draft.sourceOpset)
            upgradeNode(m_draft, node, proto, m_copy.graph(node.graph), m_names);
        return proto;
    }

    void identify(GraphId graph, const onnx::GraphProto& proto) {
        for (int index = 0; index < proto.node_size(); ++index) {
            const NodeId id = m_draftNodeOf[&proto.node(index)] = m_nodes[graph][index];
            auto body = m_draft.nodes[id].bodies.begin();
            forEachBody(proto.node(index),
                        [&](const onnx::GraphProto& inside, std::string_view) { identify(*body++, inside); });
        }
    }

    const Draft& m_draft;
    ModelCopy m_copy;
    bool m_dropsDeadWeights;
    UniqueNames m_names;
    IdVector<GraphId, std::vector<NodeId>> m_nodes;
    std::unordered_map<const onnx::NodeProto*, NodeId> m_draftNodeOf;
};

Result<StagePtr> finish(const Stage& stage, const Draft& draft, bool dropsDeadWeights, FusionFindings findings,
                        const JobContext& job) {
    Finisher finisher(draft, dropsDeadWeights);
    HS_ASSIGN(const ModelPtr model, finisher.build(job));
    if (!model->defect.empty())
        return fail("fusing broke the graph, which is a fault of Halfscope: {}", model->defect);
    return nextStage(stage, model, finisher.lineageOf(*model), std::move(findings));
}

/// The rules know operators only in the forms that they have from this opset on.
constexpr int oldestOpsetOfRules = 11;

Result<StagePtr> raiseForRules(const Stage& stage, const FusionOptions& options, const Target& target,
                               const JobContext& job) {
    Draft draft(*stage.model);
    const std::string problem = formatted("cannot fuse this model of opset {}", draft.opset);
    if (!target.kernels && !options.raisesOpset)
        return fail("{}: it takes opset {}; let the opset be raised", problem, oldestOpsetOfRules);
    HS_TRY(within(problem, checkUpgrade(draft.source, oldestOpsetOfRules)));
    draft.opset = oldestOpsetOfRules;
    return finish(stage, draft, false, {}, job);
}

Result<StagePtr> fuse(const Stage& stage, const FusionOptions& options, const Target& target, const JobContext& job) {
    job.report("Fusing");
    HS_TRY(requireSound(*stage.model));
    StagePtr raised;
    if (opsetOf(*stage.model) < oldestOpsetOfRules) {
        HS_ASSIGN(raised, raiseForRules(stage, options, target, job));
    }
    const Stage& before = raised ? *raised : stage;
    Draft draft(*before.model);
    HS_ASSIGN(FusionFindings findings, applyRules(draft, options, target, job));
    return finish(before, draft, options.rules.contains("dead"), std::move(findings), job);
}

} // namespace

Pass fusionPass(FusionOptions options) {
    return [chosen = std::move(options)](const Stage& stage, const Target& target, const JobContext& job) {
        return fuse(stage, chosen, target, job);
    };
}

} // namespace halfscope
