#include "core/extract/save_stretch.h"

#include "core/base/text.h"
#include "core/export/model_writer.h"
#include "core/export/rename_values.h"
#include "core/export/write_weights.h"
#include "core/extract/numpy_writing.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/rewrite/model_copy.h"

namespace halfscope {
namespace {

/// A body may reuse a name from outside it, and its nodes now stand beside those that were outside.
IdVector<ValueId, std::string> namesFor(const Model& model, const Stretch& stretch) {
    std::vector<ValueId> outermost = stretch.inputs;
    std::ranges::copy(stretch.weights, std::back_inserter(outermost));
    for (const NodeId node : stretch.nodes)
        std::ranges::copy(present(model.nodes[node].outputs), std::back_inserter(outermost));

    UniqueNames all;
    for (const Value& value : model.values)
        all.reserve(value.name);
    std::set<std::string_view> used;
    IdVector<ValueId, std::string> names(model.values.size());
    const auto name = [&](ValueId id) {
        const std::string wanted(model.values[id].name);
        names[id] = used.contains(wanted) ? all.claim(wanted) : wanted;
    };
    for (const ValueId id : outermost) {
        if (names[id].empty())
            name(id);
        used.insert(model.values[id].name);
    }
    for (const ValueId id : model.values.ids())
        if (names[id].empty())
            name(id);
    return names;
}

/// Says what is known of the ends' types: what inference found, and where that fails, what the run showed.
class EndDeclarer {
public:
    EndDeclarer(const Model& model, const CaughtSample* sample) : m_model(model), m_sample(sample) {}

    Result<> declare(ValueId id, onnx::TypeProto& declared) {
        const Value& value = m_model.values[id];
        const Array* seen = seenOf(id);
        if (!value.type.isTensor() && !seen)
            return declareContainer(value, id, declared);
        const bool isTypeKnown = value.type.element != ElementType::Unknown;
        if (!isTypeKnown && !seen)
            return failForType(value);
        onnx::TypeProto::Tensor& tensor = *declared.mutable_tensor_type();
        tensor.set_elem_type(static_cast<int>(isTypeKnown ? value.type.element : seen->type));

        std::optional<Shape> shape = value.type.shape;
        if (seen && (!shape || shape->size() != seen->shape.size()))
            shape = Shape(seen->shape.size());
        if (!shape) {
            unranked.push_back(value.id);
            return {};
        }
        onnx::TensorShapeProto& dims = *tensor.mutable_shape();
        for (std::size_t axis = 0; axis < shape->size(); ++axis) {
            const Dim& dim = (*shape)[axis];
            onnx::TensorShapeProto::Dimension& written = *dims.add_dim();
            if (dim.isFixed() && (!seen || seen->shape[axis] == dim.size))
                written.set_dim_value(dim.size);
            else if (!dim.symbol.empty() &&
                     (!seen || m_sizes.emplace(dim.symbol, seen->shape[axis]).first->second == seen->shape[axis]))
                written.set_dim_param(dim.symbol);
        }
        return {};
    }

    std::vector<std::string> unranked;

private:
    [[nodiscard]] const Array* seenOf(ValueId id) const {
        if (m_sample)
            for (const auto* arrays : {&m_sample->inputs, &m_sample->outputs})
                if (const auto found = arrays->find(id); found != arrays->end())
                    return &found->second;
        return nullptr;
    }

    static Failure failForType(const Value& value) {
        return fail("the type of '{}' is not known, so it cannot be an input or output; choose the nodes on both "
                    "sides of it too",
                    value.id);
    }

    Result<> declareContainer(const Value& value, ValueId id, onnx::TypeProto& declared) const {
        using enum ValueType::Kind;
        const Graph& graph = m_model.graphs[value.graph];
        if (const auto slot = std::ranges::find(graph.outputs, id);
            slot != graph.outputs.end() && value.type.kind == Other) {
            declared = graph.proto->output(static_cast<int>(slot - graph.outputs.begin())).type();
            return {};
        }
        if (value.type.element == ElementType::Unknown)
            return failForType(value);
        onnx::TypeProto* inner = &declared;
        if (value.type.kind == Optional || value.type.kind == OptionalSequence)
            inner = inner->mutable_optional_type()->mutable_elem_type();
        if (value.type.kind == Sequence || value.type.kind == OptionalSequence)
            inner = inner->mutable_sequence_type()->mutable_elem_type();
        setElementType(*inner, value.type.element);
        return {};
    }

    const Model& m_model;
    const CaughtSample* m_sample;
    std::map<std::string, std::int64_t> m_sizes;
};

void addNodesAndWeights(const Model& model, const Stretch& stretch, ModelCopy& copy, onnx::GraphProto& part) {
    UniqueNames nodeNames;
    for (const NodeId id : stretch.nodes) {
        onnx::NodeProto& node = *part.add_node() = copy.node(id);
        if (!node.name().empty())
            node.set_name(nodeNames.claim(node.name()));
    }
    for (const GraphId id : model.graphs.ids()) {
        const Graph& graph = model.graphs[id];
        for (int index = 0; std::cmp_less(index, graph.initializers.size()); ++index)
            if (std::ranges::binary_search(stretch.weights, graph.initializers[index]))
                *part.add_initializer() = copy.graph(id).initializer(index);
        for (int index = 0; std::cmp_less(index, graph.sparseInitializers.size()); ++index)
            if (std::ranges::binary_search(stretch.weights, graph.sparseInitializers[index]))
                *part.add_sparse_initializer() = copy.graph(id).sparse_initializer(index);
    }
}

Result<onnx::ModelProto> makePart(const Model& model, const Stretch& stretch, const CaughtSample* sample,
                                  const IdVector<ValueId, std::string>& names, SavedStretch& saved) {
    ModelCopy copy(model);
    renameValues(model, copy, names);

    onnx::ModelProto part;
    part.set_ir_version(std::max<std::int64_t>(copy.proto().ir_version(), onnx::IR_VERSION_2019_1_22));
    part.set_producer_name("halfscope");
    *part.mutable_opset_import() = copy.proto().opset_import();
    ModelWriter::sign(part, model);
    onnx::GraphProto& graph = *part.mutable_graph();
    graph.set_name("part of " + printable(model.file->path().filename().string()));
    addNodesAndWeights(model, stretch, copy, graph);

    EndDeclarer declarer(model, sample);
    for (const bool isInput : {true, false}) {
        for (const ValueId id : isInput ? stretch.inputs : stretch.outputs) {
            onnx::ValueInfoProto& info = isInput ? *graph.add_input() : *graph.add_output();
            info.set_name(names[id]);
            (isInput ? saved.inputs : saved.outputs).push_back(names[id]);
            HS_TRY(declarer.declare(id, *info.mutable_type()));
        }
    }
    const auto isMissing = [&](ValueId id) {
        return model.values[id].constant && !std::ranges::binary_search(stretch.weights, id);
    };
    if (const auto missing = std::ranges::count_if(stretch.inputs, isMissing); missing > 0)
        saved.warnings.push_back(
            formatted("the data of {} is missing, so the saved model takes it as input", countOf(missing, "weight")));
    if (!declarer.unranked.empty())
        saved.warnings.push_back(formatted("only a run shows the rank of {}, such as '{}'. ONNX Runtime loads the "
                                           "model without it, but onnx's checker refuses it",
                                           countOf(declarer.unranked.size(), "tensor"), declarer.unranked.front()));
    return part;
}

} // namespace

std::filesystem::path inputsPathOf(const std::filesystem::path& model) {
    return std::filesystem::path(model).replace_extension(".inputs.npz");
}

Result<SavedStretch> saveStretch(const Model& model, const Stretch& stretch, const CaughtSample* sample,
                                 const std::filesystem::path& target, const JobContext& job) {
    HS_TRY(requireSound(model));
    SavedStretch saved;
    const IdVector<ValueId, std::string> names = namesFor(model, stretch);
    HS_ASSIGN(onnx::ModelProto part, makePart(model, stretch, sample, names, saved));
    HS_ASSIGN(ModelWriter writer, ModelWriter::create(target, model, job));

    const std::filesystem::path inputsPath = inputsPathOf(target);
    std::optional<StagedFile> inputsFile;
    if (sample && !sample->inputs.empty()) {
        HS_TRY(model.file->refuseAsOutput(inputsPath));
        std::map<std::string, const Array*> arrays;
        for (const auto& [id, array] : sample->inputs)
            arrays[names[id]] = &array;
        HS_ASSIGN(StagedFile staged, StagedFile::create(inputsPath));
        HS_TRY(writeNpz(inputsFile.emplace(std::move(staged)).file(), arrays));
    } else if (std::error_code ignored; std::filesystem::exists(inputsPath, ignored)) {
        saved.warnings.push_back(formatted("{} is left from before, and may not fit this model", inputsPath.string()));
    }

    HS_ASSIGN(WrittenWeights weights,
              writeWeights(part, {}, ElementType::Float16, model.file->store(), writer.dataPath(), job));
    HS_ASSIGN(saved.files, writer.commit(part, weights.dataFile, job));
    if (inputsFile) {
        HS_TRY(inputsFile->commit());
        saved.files.push_back(inputsPath);
    }
    return saved;
}

} // namespace halfscope
