#include "gpu/runnable/runnable_model.h"

#include "core/base/unique_names.h"
#include "core/model/half_format.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/rewrite/model_copy.h"
#include "gpu/runnable/half_emulation.h"
#include "gpu/runnable/reference_ops.h"
#include "gpu/runnable/small_models.h"
#include "gpu/runnable/weight_addresses.h"

namespace halfscope {
namespace {

void makeRepeatable(const Node& node, onnx::NodeProto& proto) {
    proto.set_name(node.id);
    if (has(node, Trait::Random) && !findAttribute(proto, "seed"))
        setFloatAttribute(proto, "seed", 1);
}

bool isFused(const Node& node) {
    return isFusedOp(node.domain, node.op) && node.bodies.empty() && node.input(0) != none<ValueId> &&
           node.output(0) != none<ValueId>;
}

/// Probes and witnesses, by the value at whose making each should run.
using Observers = std::multimap<ValueId, onnx::NodeProto*>;

onnx::NodeProto& makeObserver(ModelCopy& copy, const std::string& place, const char* op, std::size_t slot) {
    onnx::NodeProto& observer = copy.makeNode(formatted("{}/{}", place, op));
    observer.set_domain(RunnableModel::domain);
    observer.set_op_type(op);
    setIntAttribute(observer, RunnableModel::slotAttribute, static_cast<std::int64_t>(slot));
    return observer;
}

onnx::NodeProto& makeWitness(ModelCopy& copy, const onnx::NodeProto& fused, std::size_t slot) {
    onnx::NodeProto& witness = makeObserver(copy, fused.name(), RunnableModel::witnessOp, slot);
    for (const std::string& input : fused.input())
        if (!input.empty())
            witness.add_input(input);
    return witness;
}

/// Where the numbers of a run come in: a float input, or the rows that tokens look up.
bool isEntry(const Model& model, const Value& value) {
    if (!value.type.isTensorOf(ElementType::Float32) || value.constant)
        return false;
    if (value.producer == none<NodeId>)
        return value.graph == mainGraph && value.isGraphInput;
    const Node& node = model.nodes[value.producer];
    return node.is("Gather") && node.hasInput(0) && model.values[node.input(0)].constant != nullptr;
}

void disturbEntries(const Model& model, ModelCopy& copy, NodeLists& lists, int bits) {
    UniqueNames names;
    for (const Value& value : model.values)
        names.reserve(value.name);
    for (const Value& value : model.values) {
        if (!isEntry(model, value))
            continue;
        onnx::NodeProto& node = copy.makeNode(formatted("{}/{}", value.id, RunnableModel::disturbOp));
        node.set_domain(RunnableModel::domain);
        node.set_op_type(RunnableModel::disturbOp);
        setIntAttribute(node, RunnableModel::bitsAttribute, bits);
        node.add_input(std::string(value.name));
        node.add_output(names.claim(node.input(0) + "/disturbed"));
        lists.nodes[value.graph].push_back(&node);
        for (const Use& use : value.uses)
            std::ranges::replace(*copy.node(use.node).mutable_input(), node.input(0), node.output(0));
    }
}

} // namespace

bool hasHalfTensors(const Model& model) {
    return std::ranges::any_of(model.values, [](const Value& value) { return isHalf(value.type.element); });
}

Result<RunnableModel> makeRunnable(const Model& model, const Instrumentation& instrumentation, const JobContext& job) {
    const Target* device = instrumentation.spellsOutFor;
    ModelCopy copy(model);
    RunnableModel result;
    for (const ValueId output : model.graphs[mainGraph].outputs)
        result.outputs.emplace_back(model.values[output].name);

    NodeLists lists{IdVector<GraphId, std::vector<onnx::NodeProto*>>(model.graphs.size())};
    for (const NodeId node : model.nodes.ids()) {
        makeRepeatable(model.nodes[node], copy.node(node));
        lists.nodes[model.nodes[node].graph].push_back(&copy.node(node));
    }
    for (const Value& value : model.values)
        lists.names.add(std::string(value.name));
    const bool isEmulated = instrumentation.emulatesHalf && hasHalfTensors(model);
    if (isEmulated)
        HS_TRY(emulateHalf(model, copy, lists, instrumentation.emulatesSkipNormSums));
    if (instrumentation.disturbedBits > 0)
        disturbEntries(model, copy, lists, instrumentation.disturbedBits);
    if (device)
        result.expandedNodes = spellOutMissingOps(model, *device, copy, lists, isEmulated);

    Observers observers;
    for (const NodeId id : model.nodes.ids()) {
        const onnx::NodeProto& proto = copy.node(id);
        if (!isFused(model.nodes[id]) || (device && isSpelledOut(model.nodes[id], *device)))
            continue;
        if (instrumentation.witnessesFusedNodes)
            observers.emplace(model.nodes[id].output(0), &makeWitness(copy, proto, result.fusedNodes.size()));
        result.fusedNodes.push_back({proto.name(), proto.op_type(), formOf(proto, copy.proto())});
    }
    for (std::size_t slot = 0; slot < instrumentation.probed.size(); ++slot) {
        const ValueId id = instrumentation.probed[slot];
        onnx::NodeProto& probe = makeObserver(copy, model.values[id].id, RunnableModel::probeOp, slot);
        probe.add_input(lists.names[id]);
        observers.emplace(id, &probe);
    }
    // The runtime orders nodes by walking back from those with no consumer, last listed first. Listed in reverse, each
    // probe runs right after its producer. Listed forward, all would run at the end and keep every tensor alive.
    for (const auto& [value, observer] : observers | std::views::reverse)
        lists.nodes[model.values[value].graph].push_back(observer);
    for (const GraphId graph : model.graphs.ids())
        copy.setNodes(graph, lists.nodes[graph]);
    requireOpset(copy.proto(), RunnableModel::domain, 1);

    HS_TRY(pointAtWeights(copy.proto(), model.file->store(), result, job));
    if (!copy.proto().SerializeToString(&result.bytes))
        return fail("with its probes the model passes 2 GiB; save it with external data first");
    return result;
}

} // namespace halfscope
