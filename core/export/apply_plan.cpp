#include "core/export/apply_plan.h"

#include "core/model/protos.h"
#include "core/rewrite/model_copy.h"

#include <set>

namespace halfscope {
namespace {

Precision opposite(Precision precision) {
    return precision == Precision::Half ? Precision::Full : Precision::Half;
}

/// Whether a declared shape has gone stale, which would make checkers refuse the export.
bool contradicts(const ValueType& declared, const ValueType& inferred) {
    if (declared.kind != inferred.kind)
        return true;
    const auto agree = [](const Dim& first, const Dim& second) {
        return !first.isFixed() || !second.isFixed() || first == second;
    };
    return declared.shape && inferred.shape && !std::ranges::equal(*declared.shape, *inferred.shape, agree);
}

class PlanApplier {
public:
    PlanApplier(const Plan& plan, ModelCopy& copy)
        : m_plan(plan), m_model(plan.model()), m_copy(copy), m_names(m_model.values.size()) {}

    NarrowedTensors run() {
        nameValues();
        IdVector<GraphId, std::vector<ValueId>> castsOnEntry(m_model.graphs.size());
        IdVector<GraphId, std::vector<ValueId>> members(m_model.graphs.size());
        for (const ValueId id : m_model.values.ids()) {
            members[m_model.values[id].graph].push_back(id);
            if (m_plan.values[id].hasCast() && !isCastAfterProducer(id))
                castsOnEntry[m_plan.values[id].otherIn].push_back(id);
        }
        for (const GraphId graph : m_model.graphs.ids()) {
            editNodes(graph, castsOnEntry[graph]);
            editInitializers(graph);
            editInterface(graph);
            editValueInfo(graph, members[graph]);
        }
        return std::move(m_narrowed);
    }

private:
    struct Names {
        std::string made;
        std::string other;
        /// A Cast of the source model that was left out, and whose names the planned one takes over.
        NodeId formerCast = none<NodeId>;
    };

    void findFormerCasts() {
        for (const NodeId id : m_model.nodes.ids() | std::views::reverse) {
            if (!m_plan.nodes[id].isRemoved())
                continue;
            const ValueId output = m_model.nodes[id].output(0);
            const ValueId origin = m_plan.values[output].origin;
            const ValuePlan& planned = m_plan.values[origin];
            if (planned.hasCast() && planned.otherIn == m_model.nodes[id].graph &&
                m_plan.inSource(output) == opposite(planned.made))
                m_names[origin].formerCast = id;
        }
    }

    /// The original name stays with the form that the graph hands out, or else with the form that is made.
    void nameValues() {
        const Format halfKey = m_plan.half->element == ElementType::BFloat16 ? Format::Bf16 : Format::Fp16;
        UniqueNames taken;
        std::set<std::pair<GraphId, std::string_view>> defined;
        for (const Value& value : m_model.values) {
            taken.reserve(value.name);
            if (m_model.graphs.size() > 1)
                defined.emplace(value.graph, value.name);
        }
        // A body may reuse a name that an outer graph defines later. Once the two differ in type, checkers confuse
        // them.
        const auto isShadowing = [&](const Value& value) {
            for (GraphId outer = m_model.parentOf(value.graph); outer != none<GraphId>; outer = m_model.parentOf(outer))
                if (defined.contains({outer, value.name}))
                    return value.producer != none<NodeId> || value.isGraphInput || value.constant;
            return false;
        };
        findFormerCasts();
        for (const ValueId id : m_model.values.ids()) {
            const Value& value = m_model.values[id];
            const ValuePlan& planned = m_plan.values[id];
            Names& names = m_names[id];
            names.made = isShadowing(value) ? taken.claim(std::string(value.name)) : value.name;
            if (planned.otherIn == none<GraphId>)
                continue;
            const bool handsOutOther =
                value.isGraphOutput && !value.isGraphInput && m_plan.atBoundary(value.graph, id) != planned.made;
            const Precision renamed = handsOutOther ? planned.made : opposite(planned.made);
            if (names.formerCast != none<NodeId> && !handsOutOther &&
                !isShadowing(m_model.values[m_model.nodes[names.formerCast].output(0)])) {
                names.other = m_model.values[m_model.nodes[names.formerCast].output(0)].name;
                continue;
            }
            names.formerCast = none<NodeId>;
            names.other =
                taken.claim(formatted("{}_{}", names.made, keyOf(renamed == Precision::Half ? halfKey : Format::Fp32)));
            if (handsOutOther)
                std::swap(names.made, names.other);
        }
    }

    [[nodiscard]] const std::string& nameIn(ValueId value, Precision precision) const {
        return precision == Precision::Other || precision == m_plan.values[value].made ? m_names[value].made
                                                                                       : m_names[value].other;
    }

    [[nodiscard]] bool isCastAfterProducer(ValueId id) const {
        return m_model.values[id].producer != none<NodeId> && m_plan.values[id].otherIn == m_model.values[id].graph;
    }

    [[nodiscard]] bool isNarrowed(ValueId id) const {
        return id != none<ValueId> && m_plan.values[id].made != m_plan.inSource(id);
    }
    [[nodiscard]] bool hasCopy(ValueId id) const {
        return m_plan.values[id].otherIsCopy && m_plan.values[id].otherIn != none<GraphId>;
    }

    onnx::NodeProto* makeOtherForm(ValueId id, const char* op) {
        onnx::NodeProto& node = m_copy.makeNode(formatted("{}/{}", m_names[id].other, op));
        node.set_op_type(op);
        node.add_output(m_names[id].other);
        return &node;
    }

    onnx::NodeProto* makeCast(ValueId id) {
        if (const NodeId former = m_names[id].formerCast; former != none<NodeId>) {
            m_copy.node(former).set_input(0, m_names[id].made);
            return &m_copy.node(former);
        }
        onnx::NodeProto* cast = makeOtherForm(id, "Cast");
        cast->add_input(m_names[id].made);
        setIntAttribute(*cast, "to", static_cast<int>(m_plan.elementOf(opposite(m_plan.values[id].made))));
        return cast;
    }

    onnx::NodeProto* makeHalfConstant(ValueId id) {
        onnx::NodeProto* constant = makeOtherForm(id, "Constant");
        m_narrowed[&(addTensorAttribute(*constant, "value") = *m_model.values[id].constant)] = id;
        return constant;
    }

    void editNodes(GraphId graph, const std::vector<ValueId>& castsOnEntry) {
        std::vector<onnx::NodeProto*> nodes;
        std::ranges::transform(castsOnEntry, std::back_inserter(nodes), [&](ValueId value) { return makeCast(value); });
        for (const NodeId id : m_model.graphs[graph].nodes) {
            if (m_plan.nodes[id].isRemoved())
                continue;
            nodes.push_back(&editNode(id));
            for (const ValueId output : present(m_model.nodes[id].outputs)) {
                if (hasCopy(output))
                    nodes.push_back(makeHalfConstant(output));
                else if (isCastAfterProducer(output))
                    nodes.push_back(makeCast(output));
            }
        }
        m_copy.setNodes(graph, nodes);
    }

    onnx::NodeProto& editNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        onnx::NodeProto& proto = m_copy.node(id);
        for (int slot = 0; slot < proto.input_size(); ++slot)
            if (const ValueId input = node.inputs[slot]; input != none<ValueId>)
                proto.set_input(slot, nameIn(m_plan.values[input].origin, m_plan.wanted(id, slot)));
        for (int slot = 0; slot < proto.output_size(); ++slot)
            if (const ValueId output = node.outputs[slot]; output != none<ValueId>)
                proto.set_output(slot, m_names[output].made);
        if (isNarrowed(node.output(0)))
            narrowAttributes(node, proto);
        return proto;
    }

    void narrowAttributes(const Node& node, onnx::NodeProto& proto) {
        if (node.is("Cast") || node.is("SequenceEmpty"))
            setIntAttribute(proto, node.is("Cast") ? "to" : "dtype", static_cast<int>(m_plan.half->element));
        if (!node.is("Constant") && !node.is("ConstantOfShape"))
            return;
        if (!findAttribute(proto, "value")) { // It means a float32 zero.
            onnx::TensorProto& zero = addTensorAttribute(proto, "value");
            zero.set_data_type(onnx::TensorProto::FLOAT);
            zero.add_dims(1);
            zero.add_float_data(0);
        }
        m_narrowed[&findAttribute(proto, "value")->t()] = node.output(0);
    }

    void editInitializers(GraphId graph) {
        onnx::GraphProto& proto = m_copy.graph(graph);
        int index = 0;
        for (const ValueId id : m_model.graphs[graph].initializers) {
            onnx::TensorProto& tensor = *proto.mutable_initializer(index++);
            tensor.set_name(m_names[id].made);
            if (isNarrowed(id))
                m_narrowed[&tensor] = id;
            if (hasCopy(id)) {
                onnx::TensorProto& half = *proto.add_initializer() = tensor;
                half.set_name(m_names[id].other);
                m_narrowed[&half] = id;
            }
        }
    }

    void declare(onnx::ValueInfoProto& info, ValueId id, Precision precision) {
        info.set_name(nameIn(id, precision));
        if (precision != Precision::Other && valueTypeOf(info.type()).element != ElementType::Unknown)
            setElementType(*info.mutable_type(), m_plan.elementOf(precision));
    }

    void editInterface(GraphId id) {
        const Graph& graph = m_model.graphs[id];
        onnx::GraphProto& proto = m_copy.graph(id);
        for (int slot = 0; slot < proto.input_size(); ++slot)
            declare(*proto.mutable_input(slot), graph.inputs[slot], m_plan.values[graph.inputs[slot]].made);
        for (int slot = 0; slot < proto.output_size(); ++slot)
            declare(*proto.mutable_output(slot), graph.outputs[slot], m_plan.atBoundary(id, graph.outputs[slot]));
    }

    /// Declarations of values that are gone, or that inference disagrees with, are dropped.
    void editValueInfo(GraphId graph, const std::vector<ValueId>& members) {
        auto& infos = *m_copy.graph(graph).mutable_value_info();
        if (infos.empty())
            return;
        std::unordered_map<std::string_view, ValueId> byName;
        for (const ValueId id : members)
            byName.emplace(m_model.values[id].name, id);
        int kept = 0;
        for (int index = 0; index < infos.size(); ++index) {
            const auto found = byName.find(infos[index].name());
            if (found == byName.end())
                continue;
            const Value& value = m_model.values[found->second];
            const ValueType declared = valueTypeOf(infos[index].type());
            const bool isGone = value.producer != none<NodeId> && m_plan.nodes[value.producer].isRemoved();
            if (isGone || declared.element != value.type.element || contradicts(declared, value.type))
                continue;
            declare(infos[index], found->second, m_plan.values[found->second].made);
            infos.SwapElements(kept++, index);
        }
        infos.DeleteSubrange(kept, infos.size() - kept);
    }

    const Plan& m_plan;
    const Model& m_model;
    ModelCopy& m_copy;
    IdVector<ValueId, Names> m_names;
    NarrowedTensors m_narrowed;
};

} // namespace

NarrowedTensors applyPlan(const Plan& plan, ModelCopy& copy) {
    return PlanApplier(plan, copy).run();
}

} // namespace halfscope
