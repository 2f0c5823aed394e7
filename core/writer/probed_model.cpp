#include "core/writer/probed_model.h"

#include "core/model/protos.h"
#include "core/ranges/kernels.h"
#include "core/reader/model_file.h"
#include "core/writer/model_copy.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// The runtime's shape inference cannot read external tensors, so those that may be shapes go inside.
constexpr std::uint64_t smallestExternal = 1024;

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
    if (!address.file)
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

} // namespace

Result<ProbedModel> addProbes(const Model& model) {
    const TensorStore& store = model.file->store();
    ModelCopy copy(model);
    ProbedModel result{.dataFolder = commonFolder(store)};
    IdVector<GraphId, std::vector<onnx::NodeProto*>> nodes(model.graphs.size());
    for (const NodeId node : model.nodes.ids())
        nodes[model.nodes[node].graph].push_back(&copy.node(node));

    // The runtime orders nodes by walking back from those with no consumer, last listed first. Listed in reverse, each
    // probe runs right after its producer. Listed forward, all would run at the end and keep every tensor alive.
    for (const ValueId id : model.values.ids() | std::views::reverse) {
        const Value& value = model.values[id];
        if (value.constant || !value.type.isTensor() || !isMeasurable(value.type.element))
            continue;
        onnx::NodeProto& probe = copy.makeNode(std::format("{}/{}", value.name, ProbedModel::op));
        probe.set_domain(ProbedModel::domain);
        probe.set_op_type(ProbedModel::op);
        probe.add_input(value.name);
        setIntAttribute(probe, ProbedModel::slotAttribute, std::ssize(result.probed));
        result.probed.push_back(id);
        nodes[value.graph].push_back(&probe);
    }
    for (const GraphId graph : model.graphs.ids())
        copy.setNodes(graph, nodes[graph]);
    auto& opset = *copy.proto().add_opset_import();
    opset.set_domain(ProbedModel::domain);
    opset.set_version(1);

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
