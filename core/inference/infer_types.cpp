#include "core/inference/infer_types.h"

#include "core/base/text.h"
#include "core/inference/disputed_sizes.h"
#include "core/inference/node_context.h"
#include "core/inference/preconditions.h"
#include "core/inference/shape_arithmetic.h"
#include "core/inference/shape_rules.h"
#include "core/model/model_file.h"
#include "core/ops/runtime_schemas.h"
#include "core/ops/schema_slots.h"

#include <onnx/defs/schema.h>

#include <set>

namespace halfscope {
namespace {

using Declarations = std::unordered_map<std::string_view, const onnx::TypeProto*>;

bool isKnown(const onnx::TypeProto& type) {
    if (type.has_tensor_type())
        return type.tensor_type().elem_type() != onnx::TensorProto::UNDEFINED;
    return type.value_case() != onnx::TypeProto::VALUE_NOT_SET;
}

void describeTensor(std::int32_t element, const google::protobuf::RepeatedField<std::int64_t>& dims,
                    onnx::TypeProto& type) {
    type.mutable_tensor_type()->set_elem_type(element);
    auto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const std::int64_t dim : dims)
        shape.add_dim()->set_dim_value(dim);
}

/// The author's name for a size reads better than our formula for it.
bool isVaguer(const onnx::TensorShapeProto::Dimension& inferred, const onnx::TensorShapeProto::Dimension& declared) {
    const std::string& symbol = inferred.dim_param();
    const bool isNamedByAuthor = !declared.dim_param().empty() && !declared.dim_param().starts_with("unk__");
    return !inferred.has_dim_value() && (symbol.empty() || symbol.find(anonymousSymbol) != std::string::npos ||
                                         (isNamedByAuthor && symbol.find('(') != std::string::npos));
}

void fillGaps(onnx::TypeProto& type, const onnx::TypeProto& declared) {
    if (!isKnown(type)) {
        type = declared;
    } else if (type.has_tensor_type() && declared.tensor_type().has_shape()) {
        const onnx::TensorShapeProto& given = declared.tensor_type().shape();
        if (!type.tensor_type().has_shape())
            *type.mutable_tensor_type()->mutable_shape() = given;
        auto& dims = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
        for (int axis = 0; axis < dims.size() && dims.size() == given.dim_size(); ++axis)
            if (isVaguer(dims[axis], given.dim(axis)) &&
                (given.dim(axis).has_dim_value() || given.dim(axis).has_dim_param()))
                dims[axis] = given.dim(axis);
    }
}

/// Whether the file gives a fixed size that inference has found to be another, or an input's open one.
bool contradicts(const onnx::TypeProto& declared, const onnx::TypeProto& inferred) {
    const auto& given = declared.tensor_type().shape().dim();
    const auto& found = inferred.tensor_type().shape().dim();
    for (int axis = 0; axis < given.size() && given.size() == found.size(); ++axis)
        if (given[axis].dim_value() > 0 && !isVaguer(found[axis], given[axis]) &&
            found[axis].dim_value() != given[axis].dim_value())
            return true;
    return false;
}

/// A decoder's cache is empty in its first step. Other inputs are taken to hold something.
bool namesCache(std::string_view symbol) {
    const auto has = [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; };
    return (has("past") || has("cache")) && !has("+");
}

void findSchemas(Model& model) {
    const auto opsets = opsetsOf(model.file->proto());
    const auto& knownOpsets = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    for (const auto& [domain, version] : opsets)
        if (const auto known = knownOpsets.find(domain); known != knownOpsets.end() && version > known->second.second)
            model.notices.push_back(
                formatted("opset {} is newer than this Halfscope knows; its operators are read as in opset {}", version,
                          known->second.second));

    std::set<std::string> unknownOps;
    for (Node& node : model.nodes) {
        if (const auto opset = opsets.find(node.domain); opset != opsets.end())
            node.schema = findSchema(node.domain, node.op, opset->second);
        if (!node.schema)
            unknownOps.insert(
                printable(node.domain.empty() ? std::string(node.op) : formatted("{}.{}", node.domain, node.op)));
    }
    if (!unknownOps.empty())
        model.notices.push_back(formatted("operators with no known schema stay float32: {}",
                                          join(std::vector(unknownOps.begin(), unknownOps.end()), ", ")));
}

class Inference {
public:
    Inference(const Model& model, const JobContext& job, SizeAlgebra::Equalities known = {})
        : m_model(model), m_job(job), m_knowledge(model, std::move(known)), m_isInferred(model.graphs.size()) {}

    Knowledge& knowledge() { return m_knowledge; }
    [[nodiscard]] const std::vector<ValueId>& disputed() const { return m_disputed; }

    NodeContext::Types inferGraph(GraphId id, const NodeContext::Types& inputs) {
        const Graph& graph = m_model.graphs[id];
        m_isInferred[id] = true;
        Declarations declared;
        for (const auto* infos : {&graph.proto->input(), &graph.proto->output(), &graph.proto->value_info()})
            for (const auto& info : *infos)
                if (isKnown(info.type()))
                    declared.emplace(info.name(), &info.type());

        for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
            if (slot < inputs.size() && inputs[slot])
                m_knowledge.type(graph.inputs[slot]) = *inputs[slot];
            settle(graph.inputs[slot], declared);
            if (id == mainGraph)
                noteInputSizes(graph.inputs[slot]);
            if (id != mainGraph && m_model.nodes[graph.owner].is("Loop") && slot >= 2 && slot <= graph.outputs.size())
                forgetChangingSizes(graph.inputs[slot], graph.proto->output(static_cast<int>(slot) - 1).type());
        }
        describeInitializers(graph);
        for (const NodeId node : graph.nodes)
            if (!m_job.stop.stop_requested())
                inferNode(m_model.nodes[node], declared);

        NodeContext::Types outputs;
        for (const ValueId output : graph.outputs)
            outputs.push_back(&m_knowledge.type(output));
        return outputs;
    }

private:
    void noteInputSizes(ValueId input) {
        for (const Size& size : m_knowledge.shape(input).value_or(Sizes())) {
            const std::string name = m_knowledge.algebra().name(size);
            if (!namesCache(name.starts_with(anonymousSymbol) ? m_model.values[input].name : name))
                m_knowledge.algebra().noteLeast(size, 1);
        }
    }

    /// What a Loop's body declares of a carried value may hold for the first turn only.
    void forgetChangingSizes(ValueId carried, const onnx::TypeProto& next) {
        const std::optional<Sizes> shape = m_knowledge.shape(carried);
        const auto& later = next.tensor_type().shape().dim();
        Sizes kept = shape.value_or(Sizes());
        for (int axis = 0; axis < std::ssize(kept); ++axis)
            if (axis >= later.size() ||
                m_knowledge.algebra().name(kept[axis]) !=
                    (later[axis].has_dim_value() ? std::to_string(later[axis].dim_value()) : later[axis].dim_param()))
                kept[axis] = m_knowledge.algebra().unknown();
        if (shape)
            m_knowledge.setShape(carried, kept);
    }

    /// Later stages read a constant's data by its value's type, so no declaration may contradict the data.
    void describeConstant(ValueId id) {
        const Value& value = m_model.values[id];
        onnx::TypeProto& type = m_knowledge.type(id);
        if (value.canBeFed && type.tensor_type().elem_type() == value.constant->data_type())
            return;
        type.Clear();
        describeTensor(value.constant->data_type(), value.constant->dims(), type);
    }

    void describeInitializers(const Graph& graph) {
        for (const ValueId value : graph.initializers)
            describeConstant(value);
        for (std::size_t index = 0; index < graph.sparseInitializers.size(); ++index) {
            const auto& sparse = graph.proto->sparse_initializer(static_cast<int>(index));
            if (auto& type = m_knowledge.type(graph.sparseInitializers[index]); !isKnown(type))
                describeTensor(sparse.values().data_type(), sparse.dims(), type);
        }
    }

    void inferNode(const Node& node, const Declarations& declared) {
        if (node.output(0) != none<ValueId> && m_model.values[node.output(0)].constant)
            return describeConstant(node.output(0));
        const auto hasType = [&](ValueId value) { return isKnown(m_knowledge.type(value)); };
        if (!std::ranges::all_of(present(node.inputs), hasType))
            inferFromTypeVariables(node, Side::Input);
        const bool isWellFormed = std::ranges::all_of(present(node.inputs), hasType) && runSchema(node);
        for (const GraphId body : node.bodies)
            if (!m_isInferred[body])
                inferGraph(body, {});
        if (!std::ranges::all_of(present(node.outputs), hasType))
            inferFromTypeVariables(node, Side::Output);

        if (isWellFormed && node.output(0) != none<ValueId>) {
            refineShape(node, m_knowledge);
            if (forgetDisputedSizes(node, m_knowledge)) {
                m_trustsDeclaredSizes = false;
                m_disputed.push_back(node.output(0));
            }
            if (node.op == "EmbedLayerNormalization" && node.output(2) != none<ValueId>) // The sum, before the norm.
                m_knowledge.type(node.output(2)) = m_knowledge.type(node.output(0));
            if (auto content = evaluateShapeArithmetic(node, m_knowledge))
                m_knowledge.setContent(node.output(0), *std::move(content));
        }
        for (const ValueId output : present(node.outputs))
            settle(output, declared);
    }

    bool runSchema(const Node& node) {
        if (!node.schema || !isSafeToInfer(node, m_knowledge))
            return false;
        NodeContext context(node, m_knowledge,
                            [this](GraphId body, const auto& inputs) { return inferGraph(body, inputs); });
        try {
            node.schema->Verify(*node.proto); // Inference functions trust that required inputs and attributes exist.
            if (node.schema->has_type_and_shape_inference_function())
                node.schema->GetTypeAndShapeInferenceFunction()(context);
            return true;
        } catch (const std::exception&) {
            for (const ValueId output : present(node.outputs))
                if (m_knowledge.type(output).has_tensor_type())
                    m_knowledge.type(output).mutable_tensor_type()->clear_shape();
            return false;
        }
    }

    /// Element types need no shapes: slots that share a type variable share a type.
    void inferFromTypeVariables(const Node& node, Side side) {
        const std::vector<ValueId>& values = side == Side::Input ? node.inputs : node.outputs;
        for (std::size_t slot = 0; slot < values.size(); ++slot) {
            if (values[slot] == none<ValueId> || isKnown(m_knowledge.type(values[slot])))
                continue;
            const SlotRule rule(node, side, slot);
            auto element = static_cast<std::int64_t>(rule.onlyType());
            if (side == Side::Output && node.is("Cast"))
                element = intAttribute(*node.proto, "to", 0);
            for (std::size_t other = 0; other < node.inputs.size() && element == 0; ++other)
                if (node.inputs[other] != none<ValueId> && !rule.typeVariable().empty() &&
                    SlotRule(node, Side::Input, other).typeVariable() == rule.typeVariable())
                    element = m_knowledge.type(node.inputs[other]).tensor_type().elem_type();
            if (element != 0)
                m_knowledge.type(values[slot]).mutable_tensor_type()->set_elem_type(static_cast<std::int32_t>(element));
        }
    }

    void settle(ValueId value, const Declarations& declared) {
        if (const auto found = declared.find(m_model.values[value].name); found != declared.end()) {
            onnx::TypeProto given = *found->second;
            if (!m_model.values[value].isGraphInput && contradicts(given, m_knowledge.type(value)))
                m_trustsDeclaredSizes = false;
            if (!m_trustsDeclaredSizes && given.tensor_type().has_shape())
                for (auto& dim : *given.mutable_tensor_type()->mutable_shape()->mutable_dim())
                    if (dim.has_dim_value())
                        dim.Clear();
            fillGaps(m_knowledge.type(value), given);
        }
        m_knowledge.nameUnknownDims(value);
        // A body may never run, so its tensors show nothing of a formula's sign.
        if (m_model.values[value].graph == mainGraph)
            for (const Size& size : m_knowledge.shape(value).value_or(Sizes()))
                m_knowledge.algebra().noteLeast(size, 0);
    }

    const Model& m_model;
    const JobContext& m_job;
    Knowledge m_knowledge;
    IdVector<GraphId, bool> m_isInferred;
    /// Once one declared size has turned out stale or disputed, those that follow from it are so too.
    bool m_trustsDeclaredSizes = true;
    std::vector<ValueId> m_disputed;
};

void markWhatLeadsTo(const std::vector<ValueId>& disputed, Model& model) {
    for (const ValueId value : disputed)
        model.values[value].leadsToDisputedSize = true;
    const auto isMarked = [&](ValueId value) { return model.values[value].leadsToDisputedSize; };
    for (const Node& node : model.nodes | std::views::reverse)
        if (std::ranges::any_of(present(node.outputs), isMarked))
            for (const ValueId input : present(node.inputs))
                model.values[input].leadsToDisputedSize = true;
}

/// Inference has replaced names such as "None", by which a user may still give a size.
void restoreInputNames(Model& model) {
    const Graph& graph = model.graphs[mainGraph];
    for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
        const Shape given = valueTypeOf(graph.proto->input(static_cast<int>(slot)).type()).shape.value_or(Shape());
        std::optional<Shape>& shape = model.values[graph.inputs[slot]].type.shape;
        for (std::size_t axis = 0; shape && axis < std::min(given.size(), shape->size()); ++axis)
            if (!(*shape)[axis].isFixed())
                (*shape)[axis].symbol = given[axis].symbol;
    }
}

} // namespace

Result<> inferTypes(Model& model, const JobContext& job) {
    findSchemas(model);
    auto inference = std::make_unique<Inference>(model, job);
    inference->inferGraph(mainGraph, {});
    // A UNet shows only at its last skip connection that its timesteps have not widened the batch.
    if (SizeAlgebra::Equalities shown = inference->knowledge().algebra().equalities(); !shown.empty()) {
        inference = nullptr;
        inference = std::make_unique<Inference>(model, job, std::move(shown));
        inference->inferGraph(mainGraph, {});
    }
    Knowledge& knowledge = inference->knowledge();
    std::unordered_map<std::string, std::uint32_t> identities;
    const auto identityOf = [&](const std::string& name) {
        return identities.try_emplace(name, identities.size() + 1).first->second;
    };
    for (const ValueId id : model.values.ids()) {
        Value& value = model.values[id];
        const onnx::TypeProto& type = knowledge.type(id);
        if (!isKnown(type))
            continue;
        value.type = valueTypeOf(type);
        for (int axis = 0; axis < type.tensor_type().shape().dim_size(); ++axis) {
            if (const auto& given = type.tensor_type().shape().dim(axis); given.has_dim_param()) {
                Dim& dim = (*value.type.shape)[axis];
                dim.identity = identityOf(given.dim_param());
                dim.mayBeZero = knowledge.algebra().least(knowledge.algebra().named(given.dim_param())) < 1;
            }
        }
        if (const Sizes* content = value.constant ? nullptr : knowledge.content(id))
            std::ranges::transform(*content, std::back_inserter(value.elements.emplace()), [&](const Size& size) {
                return size.isFixed() ? ShapeElement{size.factor}
                                      : ShapeElement{0, identityOf(knowledge.algebra().name(size))};
            });
    }
    markWhatLeadsTo(inference->disputed(), model);
    restoreInputNames(model);
    return job.checkpoint();
}

IdVector<ValueId, ValueType> inferTypesFor(const Model& model,
                                           const std::map<ValueId, std::vector<std::int64_t>>& inputShapes) {
    std::deque<onnx::TypeProto> given;
    NodeContext::Types inputs;
    for (const ValueId input : model.graphs[mainGraph].inputs) {
        const auto shape = inputShapes.find(input);
        inputs.push_back(shape == inputShapes.end() ? nullptr : &given.emplace_back());
        if (inputs.back())
            describeTensor(static_cast<std::int32_t>(model.values[input].type.element),
                           {shape->second.begin(), shape->second.end()}, given.back());
    }
    const JobContext job;
    Inference inference(model, job);
    inference.inferGraph(mainGraph, inputs);
    IdVector<ValueId, ValueType> types;
    for (const ValueId value : model.values.ids())
        types.add(valueTypeOf(inference.knowledge().type(value)));
    return types;
}

} // namespace halfscope
