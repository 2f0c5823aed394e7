#include "gpu/runnable/half_emulation.h"

#include "core/model/half_format.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_info.h"
#include "core/ops/op_traits.h"
#include "core/risk/skip_norms.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {

namespace {

class Emulator {
public:
    Emulator(const Model& model, ModelCopy& copy, NodeLists& lists, bool sumsSkipNormsInHalf)
        : m_model(model), m_copy(copy), m_lists(lists), m_sumsSkipNormsInHalf(sumsSkipNormsInHalf) {
        for (const Value& value : model.values)
            m_taken.reserve(value.name);
    }

    Result<> run() {
        for (auto& nodes : m_lists.nodes)
            nodes.clear();
        // Of a node's producers, the runtime runs the first listed last. So a weight is widened just before its use.
        for (const ValueId id : m_model.values.ids())
            if (isStoredHalf(id))
                widen(id);
        for (const NodeId id : m_model.nodes.ids())
            if (const Node& node = m_model.nodes[id]; node.output(0) == none<ValueId> || !isStoredHalf(node.output(0)))
                HS_TRY(editNode(node, m_copy.node(id)));
        for (const GraphId graph : m_model.graphs.ids())
            editDeclarations(graph);
        return {};
    }

private:
    [[nodiscard]] bool isHalfTensor(ValueId id) const {
        return m_model.values[id].type.isTensor() && isHalf(m_model.values[id].type.element);
    }

    [[nodiscard]] bool isStoredHalf(ValueId id) const {
        const Value& value = m_model.values[id];
        const bool isInputOfBody = value.graph != mainGraph && value.isGraphInput;
        return isHalfTensor(id) && (value.constant || (value.producer == none<NodeId> && !isInputOfBody));
    }

    onnx::NodeProto& append(ValueId id, const char* op, const std::string& input, const std::string& output) {
        onnx::NodeProto& node = m_copy.makeNode(formatted("{}/emulated", m_model.values[id].id));
        node.set_op_type(op);
        node.add_input(input);
        node.add_output(output);
        return *m_lists.nodes[m_model.values[id].graph].emplace_back(&node);
    }

    void widen(ValueId id) {
        const Value& value = m_model.values[id];
        if (value.producer != none<NodeId>)
            m_lists.nodes[value.graph].push_back(&m_copy.node(value.producer));
        const std::string stored = std::exchange(m_lists.names[id], m_taken.claim(m_lists.names[id] + "/widened"));
        setIntAttribute(append(id, "Cast", stored, m_lists.names[id]), "to", onnx::TensorProto::FLOAT);
    }

    Result<> editAttributes(const Node& node, onnx::NodeProto& proto) const {
        constexpr std::array<std::string_view, 6> typeNames{
            "to", "dtype", "output_dtype", "stash_type", "softmax_precision", "output_datatype"};
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
            if (std::ranges::count(typeNames, attribute.name()) > 0 && isHalf(static_cast<ElementType>(attribute.i())))
                attribute.set_i(onnx::TensorProto::FLOAT);
            if (node.is("ConstantOfShape") && attribute.has_t() && isHalf(elementTypeOf(attribute.t()))) {
                HS_ASSIGN(const std::vector<double> numbers, m_model.file->store().numbers(attribute.t()));
                onnx::TensorProto& fill = *attribute.mutable_t();
                clearData(fill);
                fill.set_data_type(onnx::TensorProto::FLOAT);
                fill.mutable_float_data()->Add(numbers.begin(), numbers.end());
            }
        }
        return {};
    }

    /// Adds to the norm's input zero for each row whose mean square fits float16, and NaN for the others.
    void spoilOverflowingRows(const Node& norm, onnx::NodeProto& proto) {
        const ValueId result = norm.output(0);
        const std::optional<Shape>& shape = m_model.values[norm.input(0)].type.shape;
        constexpr std::int64_t widest = 1 << 20;
        if (!shape || shape->empty() || shape->back().size <= 0 || shape->back().size > widest)
            return;
        const auto step = [&](const char* op, const std::string& first, const std::string& second) {
            onnx::NodeProto& node = append(result, op, first, m_taken.claim(m_lists.names[result] + "/sums"));
            node.add_input(second);
            return node.output(0);
        };
        const auto width = static_cast<int>(shape->back().size);
        onnx::TensorProto& shares = *m_copy.graph(norm.graph).add_initializer();
        shares.set_name(m_taken.claim(m_lists.names[result] + "/shares"));
        shares.set_data_type(onnx::TensorProto::FLOAT);
        shares.add_dims(width);
        shares.add_dims(1);
        const std::vector<float> equal(width, 1.0F / static_cast<float>(width));
        shares.mutable_float_data()->Add(equal.begin(), equal.end());

        const std::string sum =
            has(norm, Trait::SkipNorm) ? step("Add", proto.input(0), proto.input(1)) : proto.input(0);
        const std::string meanSquare = step("MatMul", step("Mul", sum, sum), shares.name());
        const std::string rounded = m_taken.claim(meanSquare + "/rounded");
        appendRound(result, meanSquare, rounded);
        proto.set_input(0, step("Add", proto.input(0), step("Sub", rounded, rounded)));
    }

    [[nodiscard]] bool keepsMeanSquareInHalf(const Node& node) const {
        return m_sumsSkipNormsInHalf && node.input(0) != none<ValueId> && node.input(1) != none<ValueId> &&
               node.output(0) != none<ValueId> &&
               m_model.values[node.output(0)].type.isTensorOf(ElementType::Float16) &&
               (has(node, Trait::SkipNorm) || addFusedInto(m_model, node) != none<NodeId>);
    }

    /// To the type of `id`.
    void appendRound(ValueId id, const std::string& input, const std::string& output) {
        onnx::NodeProto& round = append(id, RunnableModel::roundOp, input, output);
        round.set_domain(RunnableModel::domain);
        setIntAttribute(round, RunnableModel::typeAttribute, static_cast<int>(m_model.values[id].type.element));
    }

    Result<> editNode(const Node& node, onnx::NodeProto& proto) {
        for (int slot = 0; slot < proto.input_size(); ++slot)
            if (node.inputs[slot] != none<ValueId>)
                proto.set_input(slot, m_lists.names[node.inputs[slot]]);
        if (keepsMeanSquareInHalf(node))
            spoilOverflowingRows(node, proto);
        m_lists.nodes[node.graph].push_back(&proto);
        for (int slot = 0; slot < proto.output_size() && !movesData(node); ++slot) {
            const ValueId output = node.outputs[slot];
            if (output == none<ValueId> || !isHalfTensor(output))
                continue;
            proto.set_output(slot, m_taken.claim(m_lists.names[output] + "/unrounded"));
            appendRound(output, proto.output(slot), m_lists.names[output]);
        }
        return editAttributes(node, proto);
    }

    void editDeclarations(GraphId id) {
        const auto declareFloat = [](onnx::ValueInfoProto& info) {
            if (isHalf(valueTypeOf(info.type()).element))
                setElementType(*info.mutable_type(), ElementType::Float32);
        };
        const Graph& graph = m_model.graphs[id];
        onnx::GraphProto& proto = m_copy.graph(id);
        proto.clear_value_info();
        for (int slot = 0; slot < proto.input_size(); ++slot)
            if (!isStoredHalf(graph.inputs[slot]))
                declareFloat(*proto.mutable_input(slot));
        for (int slot = 0; slot < proto.output_size(); ++slot) {
            if (id == mainGraph && isStoredHalf(graph.outputs[slot]))
                continue;
            proto.mutable_output(slot)->set_name(m_lists.names[graph.outputs[slot]]);
            declareFloat(*proto.mutable_output(slot));
        }
    }

    const Model& m_model;
    ModelCopy& m_copy;
    NodeLists& m_lists;
    bool m_sumsSkipNormsInHalf;
    UniqueNames m_taken;
};

} // namespace

Result<> emulateHalf(const Model& model, ModelCopy& copy, NodeLists& lists, bool sumsSkipNormsInHalf) {
    return Emulator(model, copy, lists, sumsSkipNormsInHalf).run();
}

} // namespace halfscope
