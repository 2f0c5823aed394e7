#include "core/model/model_file.h"
#include "core/precision/plan_stages.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// For each precision, the innermost graph that holds all who read a value in it.
struct Demand {
    GraphId half = none<GraphId>;
    GraphId full = none<GraphId>;
};

/// A body's id is above its parent's.
GraphId commonGraph(const Model& model, GraphId first, GraphId second) {
    while (first != second) {
        GraphId& later = first > second ? first : second;
        later = model.parentOf(later);
    }
    return first;
}

void setMadePrecisions(Plan& plan) {
    const Model& model = plan.model();
    for (const ValueId id : model.values.ids()) {
        const Value& value = model.values[id];
        plan.values[id].made =
            value.isGraphInput && !value.constant ? plan.atBoundary(value.graph, id) : plan.inSource(id);
    }
    for (const Graph& graph : model.graphs)
        for (const ValueId sparse : graph.sparseInitializers)
            plan.values[sparse].made = plan.inSource(sparse);
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
            if (plan.nodes[id].precision == Precision::Half && !node.is("Constant") &&
                plan.support->follows(id, Side::Output, slot))
                plan.values[node.outputs[slot]].made = Precision::Half;
    }
}

/// A Cast to half precision has no work left once its input is made so.
void removeIdleCasts(Plan& plan) {
    const Model& model = plan.model();
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("Cast") || node.input(0) == none<ValueId> || node.output(0) == none<ValueId>)
            continue;
        const ValueId source = plan.values[node.input(0)].origin;
        const Value& output = model.values[node.output(0)];
        if (plan.inSource(node.output(0)) == Precision::Half && plan.values[source].made == Precision::Half &&
            !output.isGraphOutput) {
            plan.values[node.output(0)].origin = source;
            plan.nodes[id] = {Precision::Other, Cause::DoesNothing};
        }
    }
    for (ValuePlan& value : plan.values)
        value.origin = plan.values[value.origin].origin;
}

IdVector<ValueId, Demand> findDemands(const Plan& plan) {
    const Model& model = plan.model();
    IdVector<ValueId, Demand> demands(model.values.size());
    const auto add = [&](ValueId value, Precision precision, GraphId graph) {
        if (precision == Precision::Other)
            return;
        GraphId& known = precision == Precision::Half ? demands[value].half : demands[value].full;
        known = known == none<GraphId> ? graph : commonGraph(model, known, graph);
    };
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        for (std::size_t slot = 0; slot < node.inputs.size() && !plan.nodes[id].isRemoved(); ++slot)
            if (node.inputs[slot] != none<ValueId>)
                add(plan.values[node.inputs[slot]].origin, plan.wanted(id, slot), node.graph);
    }
    for (const GraphId graph : model.graphs.ids())
        for (const ValueId output : model.graphs[graph].outputs)
            add(output, plan.atBoundary(graph, output), graph);
    return demands;
}

bool mayStoreAsHalf(const Plan& plan, ValueId id) {
    const Value& value = plan.model().values[id];
    if (value.producer != none<NodeId>)
        return plan.support->of(value.producer) == Support::Convertible &&
               plan.rules.choiceOf(value.producer) != Choice::Block;
    return !value.canBeFed || (value.graph == mainGraph && plan.atBoundary(mainGraph, id) == Precision::Half);
}

} // namespace

void placeCasts(Plan& plan) {
    const Model& model = plan.model();
    setMadePrecisions(plan);
    removeIdleCasts(plan);
    const IdVector<ValueId, Demand> demands = findDemands(plan);
    for (const ValueId id : model.values.ids()) {
        const Value& value = model.values[id];
        ValuePlan& planned = plan.values[id];
        if (value.constant && planned.made == Precision::Full && mayStoreAsHalf(plan, id)) {
            const bool isOnlyReadAsHalf = demands[id].full == none<GraphId> && demands[id].half != none<GraphId>;
            planned.made = isOnlyReadAsHalf ? Precision::Half : Precision::Full;
            planned.otherIsCopy = !value.isGraphInput;
            if (value.producer != none<NodeId> && (isOnlyReadAsHalf || !plan.nodes[value.producer].isBlocked()))
                plan.nodes[value.producer] = {planned.made, Cause::Constant};
        }
        planned.otherIn = planned.made == Precision::Half ? demands[id].full : demands[id].half;
    }
}

} // namespace halfscope
