#include "gpu/runnable/reference_ops.h"

#include "core/model/half_format.h"
#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"
#include "core/rewrite/model_copy.h"
#include <numbers>

namespace halfscope {
namespace {

using Integers = std::vector<std::int64_t>;

/// It uses only operators whose form is the same from opset 11 on.
class Expander {
public:
    Expander(const Model& model, ModelCopy& copy, bool isEmulated)
        : m_model(model), m_copy(copy), m_isEmulated(isEmulated) {
        for (const Value& value : model.values)
            m_names.reserve(value.name);
    }

    /// The nodes that stand for `proto`. Itself, if the CPU can run it.
    std::vector<onnx::NodeProto*> expand(const Node& node, onnx::NodeProto& proto) {
        m_node = &node;
        m_proto = &proto;
        m_narrowType.reset();
        std::string result;
        if (node.op == "NhwcConv")
            result = convolve();
        else if (node.op == "GroupNorm" || node.op == "SkipGroupNorm")
            result = normalizeGroups();
        else if (node.op == "BiasAdd")
            result = add("Add", {add("Add", {input(0), input(1)}), input(2)});
        else if (node.op == "BiasSplitGelu")
            result = gateHalves();
        else if (node.op == "RelativePositionBias")
            result = lookUpDistances();
        else if (node.op == "MultiHeadAttention" && input(2).empty())
            unpackAttention();

        if (result.empty())
            m_made.push_back(&proto);
        else
            give(result, 0);
        return std::exchange(m_made, {});
    }

private:
    [[nodiscard]] std::string input(int slot) const { return slot < m_proto->input_size() ? m_proto->input(slot) : ""; }
    [[nodiscard]] Shape shapeOf(std::size_t slot) const {
        return m_node->input(slot) == none<ValueId> ? Shape()
                                                    : m_model.values[m_node->input(slot)].type.shape.value_or(Shape());
    }
    [[nodiscard]] std::int64_t setting(const char* name, std::int64_t fallback) const {
        return intAttribute(*m_proto, name, fallback);
    }
    onnx::NodeProto& last() { return *m_made.back(); }

    std::string add(const char* op, const std::vector<std::string>& inputs) {
        onnx::NodeProto& node = *m_made.emplace_back(&m_copy.makeNode(m_node->id + "/" + op));
        node.set_op_type(op);
        node.mutable_input()->Add(inputs.begin(), inputs.end());
        node.add_output(m_names.claim(node.name() + "/expanded"));
        return node.output(0);
    }

    /// For the kernels that compute in float32 inside. Their results are then narrowed again.
    void widenInputs() {
        for (int slot = 0; slot < m_proto->input_size() && !m_isEmulated; ++slot) {
            const ValueId value = m_node->input(slot);
            if (value == none<ValueId> || !isHalf(m_model.values[value].type.element))
                continue;
            m_narrowType = m_model.values[value].type.element;
            m_proto->set_input(slot, add("Cast", {input(slot)}));
            setIntAttribute(last(), "to", onnx::TensorProto::FLOAT);
        }
    }

    void give(const std::string& value, int slot) {
        if (slot < m_proto->output_size() && !m_proto->output(slot).empty()) {
            add(m_narrowType ? "Cast" : "Identity", {value});
            if (m_narrowType)
                setIntAttribute(last(), "to", static_cast<int>(*m_narrowType));
            last().set_output(0, m_proto->output(slot));
        }
    }

    template <typename Number>
    std::string constant(const std::vector<Number>& numbers, bool isScalar = false) {
        std::string name = add("Constant", {});
        onnx::TensorProto& tensor = addTensorAttribute(last(), "value");
        tensor.set_data_type(std::is_same_v<Number, float> ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
        tensor.set_raw_data(numbers.data(), numbers.size() * sizeof(Number));
        if (!isScalar)
            tensor.add_dims(std::ssize(numbers));
        return name;
    }

    std::string number(float value) { return constant(std::vector{value}, true); }
    std::string index(std::int64_t value) { return constant(Integers{value}, true); }
    std::string reshape(const std::string& value, const Integers& target) {
        return add("Reshape", {value, constant(target)});
    }

    std::string transpose(const std::string& value, const Integers& order) {
        std::string name = add("Transpose", {value});
        onnx::AttributeProto& attribute = *last().add_attribute();
        attribute.set_name("perm");
        attribute.set_type(onnx::AttributeProto::INTS);
        attribute.mutable_ints()->Add(order.begin(), order.end());
        return name;
    }

    std::string gather(const std::string& value, const std::string& indices, std::int64_t axis) {
        std::string name = add("Gather", {value, indices});
        setIntAttribute(last(), "axis", axis);
        return name;
    }

    std::string channelsFirst(const std::string& image) { return transpose(image, {0, 3, 1, 2}); }
    std::string channelsLast(const std::string& image) { return transpose(image, {0, 2, 3, 1}); }

    std::string convolve() {
        std::vector<std::string> operands{channelsFirst(input(0)), channelsFirst(input(1))};
        if (!input(2).empty()) // WebGPU's kernel crashes on a bias that is named as omitted.
            operands.push_back(input(2));
        const std::string result = add("Conv", operands);
        *last().mutable_attribute() = m_proto->attribute();
        return channelsLast(result);
    }

    std::string normalizeGroups() {
        widenInputs();
        const bool isLast = setting("channels_last", 1) != 0;
        const auto perChannel = [&](const std::string& vector) {
            return isLast ? vector : reshape(vector, {-1, 1, 1});
        };
        std::string image = input(0);
        if (!input(3).empty())
            image = add("Add", {image, shapeOf(3).size() == 2
                                           ? reshape(input(3), isLast ? Integers{0, 1, 1, -1} : Integers{0, -1, 1, 1})
                                           : input(3)});
        if (!input(4).empty())
            image = add("Add", {image, perChannel(input(4))});
        give(image, 1);

        const std::int64_t groups = std::clamp<std::int64_t>(setting("groups", 1), 1, 1 << 16);
        image = isLast ? channelsFirst(image) : image;
        std::string result =
            add("InstanceNormalization", {reshape(image, {0, groups, -1}), constant(std::vector<float>(groups, 1)),
                                          constant(std::vector<float>(groups))});
        setFloatAttribute(last(), "epsilon", floatAttribute(*m_proto, "epsilon", 1e-5F));
        result = add("Reshape", {result, add("Shape", {image})});
        result = add(
            "Add", {add("Mul", {isLast ? channelsLast(result) : result, perChannel(input(1))}), perChannel(input(2))});
        return setting("activation", 0) == 0 ? result : add("Mul", {result, add("Sigmoid", {result})});
    }

    std::string gateHalves() {
        widenInputs();
        const std::string halves = reshape(add("Add", {input(0), input(1)}), {0, 0, 2, -1});
        const std::string gate = gather(halves, index(1), 2);
        const std::string share =
            add("Mul", {add("Add", {add("Erf", {add("Div", {gate, number(std::numbers::sqrt2_v<float>)})}), number(1)}),
                        number(0.5)});
        return add("Mul", {gather(halves, index(0), 2), add("Mul", {gate, share})});
    }

    /// Packed inputs are batch × sequence × heads × parts × size.
    void unpackAttention() {
        const int first = input(1).empty() ? 0 : 1;
        const std::string packed = input(first);
        while (m_proto->input_size() < 3)
            m_proto->add_input("");
        for (int slot = first; slot < 3; ++slot)
            m_proto->set_input(slot, reshape(gather(packed, index(slot - first), 3), {0, 0, -1}));
    }

    /// T5's buckets: exact for near tokens, and growing logarithmically from there to `farthest`.
    [[nodiscard]] Integers bucketsByDistance(std::int64_t buckets, std::int64_t farthest) const {
        const bool looksBothWays = setting("is_bidirectional", 0) != 0;
        const std::int64_t each = looksBothWays ? buckets / 2 : buckets;
        const double exact = std::floor(static_cast<double>(each) / 2);
        Integers table;
        for (std::int64_t ahead = -farthest; ahead <= farthest; ++ahead) {
            const auto distance =
                static_cast<double>(looksBothWays ? std::abs(ahead) : std::max<std::int64_t>(-ahead, 0));
            const double far = exact + (std::log(distance / exact) / std::log(static_cast<double>(farthest) / exact) *
                                        (static_cast<double>(each) - exact));
            table.push_back((looksBothWays && ahead > 0 ? each : 0) +
                            static_cast<std::int64_t>(
                                distance < exact ? distance : std::fmin(far + 1e-6, static_cast<double>(each - 1))));
        }
        return table;
    }

    std::string lookUpDistances() {
        const Shape shape = shapeOf(0);
        const std::int64_t farthest = setting("max_distance", 0);
        if (shape.size() != 2 || shape[0].size < 4 || farthest <= shape[0].size / 2 || farthest > 1 << 20)
            return {};
        const auto positions = [&](int slot, const Integers& layout) {
            const std::string all =
                add("Cast", {reshape(add("Range", {index(0), reshape(input(slot), {}), index(1)}), layout)});
            setIntAttribute(last(), "to", onnx::TensorProto::FLOAT);
            return all;
        };
        const std::string ahead = add(
            "Add", {add("Sub", {positions(2, {1, -1}), positions(1, {-1, 1})}), number(static_cast<float>(farthest))});
        const std::string place =
            add("Cast", {add("Clip", {ahead, number(0), number(static_cast<float>(2 * farthest))})});
        setIntAttribute(last(), "to", onnx::TensorProto::INT64);
        // The table is declared as buckets × heads, but stored the other way round.
        return gather(reshape(input(0), {1, -1, shape[0].size}),
                      gather(constant(bucketsByDistance(shape[0].size, farthest)), place, 0), 2);
    }

    const Model& m_model;
    ModelCopy& m_copy;
    bool m_isEmulated;
    UniqueNames m_names;
    std::optional<ElementType> m_narrowType;
    const Node* m_node = nullptr;
    onnx::NodeProto* m_proto = nullptr;
    std::vector<onnx::NodeProto*> m_made;
};

} // namespace

bool isSpelledOut(const Node& node, const Target& device) {
    constexpr std::array<std::string_view, 6> ops{"NhwcConv", "GroupNorm",     "SkipGroupNorm",
                                                  "BiasAdd",  "BiasSplitGelu", "RelativePositionBias"};
    return node.domain == microsoftDomain && std::ranges::find(ops, node.op) != ops.end() && !device.offers(node.op);
}

std::size_t spellOutMissingOps(const Model& model, const Target& device, ModelCopy& copy, NodeLists& lists,
                               bool isEmulated) {
    std::unordered_map<const onnx::NodeProto*, const Node*> candidates;
    for (const NodeId id : model.nodes.ids())
        if (const Node& node = model.nodes[id];
            isSpelledOut(node, device) || (node.op == "MultiHeadAttention" && !device.takesPackedAttention))
            candidates[&copy.node(id)] = &model.nodes[id];
    if (candidates.empty())
        return 0;
    Expander expander(model, copy, isEmulated);
    std::size_t expanded = 0;
    for (std::vector<onnx::NodeProto*>& nodes : lists.nodes) {
        for (onnx::NodeProto* proto : std::exchange(nodes, {})) {
            const std::vector<onnx::NodeProto*> steps =
                candidates.contains(proto) ? expander.expand(*candidates[proto], *proto) : std::vector{proto};
            nodes.insert(nodes.end(), steps.begin(), steps.end());
            expanded += steps.size() > 1 ? 1 : 0;
        }
    }
    return expanded;
}

} // namespace halfscope
