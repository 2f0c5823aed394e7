#include "core/placement/runtime_graph.h"

#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"

namespace halfscope {

namespace {

class Lowering {
public:
    Lowering(const Model& model, const Plan* plan)
        : m_model(model), m_plan(plan), m_forms(model.values.size(), {none<TensorId>, none<TensorId>}),
          m_isCast(model.values.size()) {
        m_graph.opset = plan ? plan->support->opset() : opsetOf(model);
        const auto cast =
            std::make_shared<Node>(Node{.schema = findSchema("", "Cast", std::max(m_graph.opset, 6)), .op = "Cast"});
        m_graph.madeUp.push_back(cast);
        m_addedCast = cast.get();
    }

    RuntimeGraph run() {
        m_graph.steps.reserve(m_model.nodes.size());
        for (const GraphId graph : m_model.graphs.ids()) {
            for (const NodeId node : m_model.graphs[graph].nodes)
                addNode(node);
            for (const ValueId output : m_model.graphs[graph].outputs) {
                const TensorId tensor =
                    provide(output, m_plan ? m_plan->atBoundary(graph, output) : Precision::Other, graph);
                m_graph.tensors[tensor].isGraphOutput = true;
            }
        }
        return std::move(m_graph);
    }

private:
    TensorId formOf(ValueId id, bool isOther) {
        TensorId& form = m_forms[id][isOther ? 1 : 0];
        if (form != none<TensorId>)
            return form;
        const Value& value = m_model.values[id];
        RuntimeGraph::Tensor tensor{id, value.type.kind, value.type.element};
        if (const Precision made = m_plan ? m_plan->values[id].made : Precision::Other; made != Precision::Other)
            tensor.element =
                m_plan->elementOf((made == Precision::Half) != isOther ? Precision::Half : Precision::Full);
        if (value.constant && (!isOther || m_plan->values[id].otherIsCopy))
            tensor.initializerSize = elementCountOf(*value.constant);
        if (value.isGraphInput && !isOther)
            tensor.inputOf = value.graph;
        return form = m_graph.tensors.add(tensor);
    }

    /// Adds the Cast that makes a value's other form, when that is first read in the graph that holds it.
    TensorId provide(ValueId value, Precision wanted, GraphId graph) {
        const Precision made = m_plan ? m_plan->values[value].made : Precision::Other;
        const bool isOther = made != Precision::Other && wanted != Precision::Other && wanted != made;
        if (isOther && m_plan->values[value].otherIn == graph)
            addCast(value);
        return formOf(value, isOther);
    }

    void addCast(ValueId value) {
        if (m_plan->values[value].hasCast() && !std::exchange(m_isCast[value], true))
            m_graph.steps.push_back({none<NodeId>,
                                     m_addedCast,
                                     m_addedCast->schema,
                                     m_plan->values[value].otherIn,
                                     {formOf(value, false)},
                                     {formOf(value, true)}});
    }

    /// What only the bodies below `owner` read in the other precision is cast outside them all the same.
    void castCaptures(const Node& owner) {
        for (const GraphId body : owner.bodies) {
            for (const NodeId id : m_model.graphs[body].nodes) {
                for (const ValueId input : present(m_model.nodes[id].inputs))
                    if (const ValueId origin = m_plan->values[input].origin;
                        m_plan->values[origin].otherIn == m_current)
                        addCast(origin);
                castCaptures(m_model.nodes[id]);
            }
        }
    }

    void addNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        if (node.is("Constant") || (m_plan && m_plan->nodes[id].isRemoved()))
            return;
        const bool isRaised = m_plan && m_plan->options.format == Format::Bf16;
        RuntimeGraph::Step step{id, &node, isRaised ? m_plan->support->schemaOf(id) : node.schema, node.graph};
        step.inputs.reserve(node.inputs.size());
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            if (input == none<ValueId>)
                step.inputs.push_back(none<TensorId>);
            else
                step.inputs.push_back(m_plan
                                          ? provide(m_plan->values[input].origin, m_plan->wanted(id, slot), node.graph)
                                          : formOf(input, false));
        }
        for (const ValueId output : node.outputs)
            step.outputs.push_back(output == none<ValueId> ? none<TensorId> : formOf(output, false));
        m_current = node.graph;
        if (m_plan)
            castCaptures(node);
        m_graph.steps.push_back(std::move(step));
    }

    const Model& m_model;
    const Plan* m_plan;
    const Node* m_addedCast;
    GraphId m_current = mainGraph;
    IdVector<ValueId, std::array<TensorId, 2>> m_forms;
    IdVector<ValueId, bool> m_isCast;
    RuntimeGraph m_graph;
};

} // namespace

Signature RuntimeGraph::signatureOf(const Step& step) const {
    const auto typesOf = [&](const std::vector<TensorId>& ids) {
        std::vector<SlotType> types(ids.size());
        for (std::size_t slot = 0; slot < ids.size(); ++slot)
            if (ids[slot] != none<TensorId>)
                types[slot].emplace(tensors[ids[slot]].kind, tensors[ids[slot]].element);
        return types;
    };
    return {step.node, step.schema, typesOf(step.inputs), typesOf(step.outputs)};
}

RuntimeGraph lowerModel(const Model& model, const Plan* plan) {
    return Lowering(model, plan).run();
}

} // namespace halfscope
