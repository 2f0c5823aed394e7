#include "core/writer/runnable_model.h"

#include "core/inference/runtime_schemas.h"
#include "core/model/half_format.h"
#include "core/model/op_traits.h"
#include "core/model/protos.h"
#include "core/ranges/kernels.h"
#include "core/reader/model_file.h"
#include "core/writer/half_emulation.h"
#include "core/writer/model_copy.h"
#include "core/writer/reference_ops.h"
#include "core/writer/small_models.h"
#include "core/writer/write_weights.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// The runtime refuses links that leave the folder it is given, so it gets resolved paths below a common one.
fs::path commonFolder(const TensorStore& store) {
    fs::path folder = store.files().front()->path.parent_path();
    for (const DataFile* file : store.files())
        while (!isWithin(file->path, folder) && folder.has_relative_path())
            folder = folder.parent_path();
    return folder;
}

Result<> pointAtSource(onnx::TensorProto& tensor, const TensorStore& store, const fs::path& folder) {
    HS_ASSIGN(const TensorStore::Address address, store.locate(tensor));
    if (!address.file && !address.recipe)
        return {};
    // The runtime maps external data and uses it in place, which inline data is not aligned for.
    const bool isAligned = address.offset % std::max(bitsOf(elementTypeOf(tensor)) / 8, 1) == 0;
    if (address.isRaw && address.size >= smallestExternal && (isAligned || address.file != store.files().front())) {
        setExternalData(tensor, address.file->path.lexically_relative(folder).generic_string(), address.offset);
        return {};
    }
    HS_ASSIGN(std::string bytes, store.bytes(tensor));
    clearData(tensor);
    tensor.set_raw_data(std::move(bytes));
    return {};
}

void makeRepeatable(const Node& node, onnx::NodeProto& proto) {
    proto.set_name(node.id);
    const bool isRandom =
        (node.domain.empty() && node.op.starts_with("Random")) || isAnyOf(node, {"Bernoulli", "Multinomial"});
    if (isRandom && !findAttribute(proto, "seed"))
        setFloatAttribute(proto, "seed", 1);
}

bool isFused(const Node& node) {
    const bool isStandardFusion =
        isAnyOf(node, {"Attention", "RotaryEmbedding", "RMSNormalization", "SimplifiedLayerNormalization"});
    return (node.domain == microsoftDomain || isStandardFusion) && node.bodies.empty() &&
           node.input(0) != none<ValueId> && node.output(0) != none<ValueId>;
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

} // namespace

std::vector<ValueId> activationsOf(const Model& model) {
    std::vector<ValueId> values;
    std::ranges::copy_if(model.values.ids(), std::back_inserter(values), [&](ValueId id) {
        const Value& value = model.values[id];
        return !value.constant && value.type.isTensor() && isMeasurable(value.type.element);
    });
    return values;
}

bool hasHalfTensors(const Model& model) {
    return std::ranges::any_of(model.values, [](const Value& value) { return isHalf(value.type.element); });
}

Result<RunnableModel> makeRunnable(const Model& model, const Instrumentation& instrumentation) {
    const TensorStore& store = model.file->store();
    ModelCopy copy(model);
    RunnableModel result{.dataFolder = commonFolder(store)};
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
    if (instrumentation.expandsCudaOnlyOps)
        result.expandedNodes = expandCudaOnlyOps(model, copy, lists, isEmulated);

    Observers observers;
    for (const NodeId id : model.nodes.ids()) {
        const onnx::NodeProto& proto = copy.node(id);
        if (!isFused(model.nodes[id]) || (instrumentation.expandsCudaOnlyOps && isSpelledOut(model.nodes[id])))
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

    Result<> pointed;
    forEachTensor(copy.proto(), [&](onnx::TensorProto& tensor) {
        pointed = pointed ? pointAtSource(tensor, store, result.dataFolder) : pointed;
    });
    HS_TRY(pointed);
    if (!copy.proto().SerializeToString(&result.bytes))
        return fail("with its probes the model passes 2 GiB; save it with external data first");
    return result;
}

} // namespace halfscope
