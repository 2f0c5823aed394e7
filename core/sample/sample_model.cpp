#include "core/sample/sample_model.h"

#include "core/base/draws.h"
#include "core/base/staged_file.h"
#include "core/base/unique_names.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/parser.h>

#include <numeric>

namespace halfscope {
namespace {

using Ints = std::vector<std::int64_t>;
using Name = std::string;

struct Image {
    Name name;
    std::int64_t channels;
};

constexpr std::int64_t timeWidth = 32;

/// Names nodes as PyTorch's exporter does, after the modules that they are in.
class UnetBuilder {
public:
    explicit UnetBuilder(onnx::GraphProto& graph) : m_graph(graph) {}

    void build() {
        m_time = embedTime();
        const Image first = conv("/conv_in", {"sample", 4}, 16);
        const Image second = resnet("/down_blocks.0/resnets.0", first, 16);
        const Image third = resnet("/down_blocks.1/resnets.0", conv("/down_blocks.0/downsample", second, 16, 1, 2), 32);
        Image image = resnet("/mid_block/resnets.0", conv("/down_blocks.1/downsample", third, 32, 1, 2), 32);
        image = resnet("/mid_block/resnets.1", attention("/mid_block/attention", image), 32);
        image = resnet("/up_blocks.0/resnets.0", rise("/up_blocks.0", image, third), 32);
        image = resnet("/up_blocks.1/resnets.0", rise("/up_blocks.1", image, second), 16, 60000);
        conv("/conv_out", normalize("/norm_out", image), 4);
        m_graph.mutable_node(m_graph.node_size() - 1)->set_output(0, "noise");
    }

private:
    Name op(const Name& scope, const char* type, const std::vector<Name>& inputs,
            const std::vector<onnx::AttributeProto>& attributes = {}) {
        onnx::NodeProto& node = *m_graph.add_node();
        node.set_op_type(type);
        node.set_name(m_names.claim(scope + "/" + type));
        node.mutable_input()->Add(inputs.begin(), inputs.end());
        node.mutable_attribute()->Add(attributes.begin(), attributes.end());
        node.add_output(node.name() + "_output_0");
        return node.output(0);
    }

    onnx::TensorProto& initializer(const Name& scope, const Ints& shape, onnx::TensorProto::DataType type) {
        Name name = scope.substr(1) + ".weight";
        std::ranges::replace(name, '/', '.');
        onnx::TensorProto& tensor = *m_graph.add_initializer();
        tensor.set_name(m_names.claim(name));
        tensor.set_data_type(type);
        tensor.mutable_dims()->Add(shape.begin(), shape.end());
        return tensor;
    }

    Name floats(const Name& scope, const Ints& shape, const std::function<double(int)>& element) {
        onnx::TensorProto& tensor = initializer(scope, shape, onnx::TensorProto::FLOAT);
        const std::int64_t count = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
        for (int index = 0; index < count; ++index)
            tensor.add_float_data(static_cast<float>(element(index)));
        return tensor.name();
    }

    Name integers(const Name& scope, const Ints& elements) {
        onnx::TensorProto& tensor = initializer(scope, {std::ssize(elements)}, onnx::TensorProto::INT64);
        tensor.mutable_int64_data()->Add(elements.begin(), elements.end());
        return tensor.name();
    }

    Name weight(const Name& scope, const Ints& shape, std::int64_t fanIn, double gain) {
        return floats(scope, shape, [&](int) { return m_draws.normal() * gain / std::sqrt(fanIn); });
    }

    Name linear(const Name& scope, const Name& input, std::int64_t from, std::int64_t to, double gain = 1) {
        return op(scope, "MatMul", {input, weight(scope, {from, to}, from, gain)});
    }

    Image conv(const Name& scope, const Image& input, std::int64_t channels, double gain = 1, std::int64_t stride = 1) {
        const Name kernel = weight(scope, {channels, input.channels, 3, 3}, input.channels * 9, gain);
        return {op(scope, "Conv", {input.name, kernel},
                   {onnx::MakeAttribute("pads", Ints(4, 1)), onnx::MakeAttribute("strides", Ints(2, stride))}),
                channels};
    }

    Name silu(const Name& scope, const Name& input) { return op(scope, "Mul", {input, op(scope, "Sigmoid", {input})}); }

    Image normalize(const Name& scope, const Image& input) {
        const Name scale = floats(scope, {input.channels}, [](int) { return 1; });
        const Name bias = floats(scope, {input.channels}, [](int) { return 0; });
        return {silu(scope, op(scope, "InstanceNormalization", {input.name, scale, bias})), input.channels};
    }

    Name embedTime() {
        const Name scope = "/time_embedding";
        const Name frequencies =
            floats(scope, {1, timeWidth / 2}, [](int index) { return std::pow(1e-4, 2.0 * index / timeWidth); });
        const Name angles = op(scope, "Mul", {op(scope, "Unsqueeze", {"timestep", integers(scope, {1})}), frequencies});
        const Name waves = op(scope, "Concat", {op(scope, "Sin", {angles}), op(scope, "Cos", {angles})},
                              {onnx::MakeAttribute("axis", std::int64_t{1})});
        return silu(scope, linear(scope, waves, timeWidth, timeWidth));
    }

    Image resnet(const Name& scope, const Image& input, std::int64_t channels, double gain = 1) {
        const Image hidden = conv(scope + "/conv1", normalize(scope + "/norm1", input), channels);
        const Name time = op(scope, "Unsqueeze",
                             {linear(scope + "/time_proj", m_time, timeWidth, channels), integers(scope, {2, 3})});
        const Image timed{op(scope, "Add", {hidden.name, time}), channels};
        const Image change = conv(scope + "/conv2", normalize(scope + "/norm2", timed), channels, gain);
        const Image shortcut = input.channels == channels ? input : conv(scope + "/shortcut", input, channels);
        return {op(scope, "Add", {shortcut.name, change.name}), channels};
    }

    Image attention(const Name& scope, const Image& input) {
        constexpr double gain = 90; // Scores are scaled down only after the product, which is too late for float16.
        const std::int64_t width = input.channels;
        const auto swapped = [&](const Name& matrix) {
            return op(scope, "Transpose", {matrix}, {onnx::MakeAttribute("perm", Ints{0, 2, 1})});
        };
        const Name tokens =
            swapped(op(scope, "Reshape", {normalize(scope + "/norm", input).name, integers(scope, {0, width, -1})}));
        const Name queries = linear(scope + "/to_q", tokens, width, width, gain);
        const Name keys = swapped(linear(scope + "/to_k", tokens, width, width, gain));
        const Name scale = floats(scope, {}, [&](int) { return gain * gain * std::sqrt(width); });
        const Name weights = op(scope, "Softmax", {op(scope, "Div", {op(scope, "MatMul", {queries, keys}), scale})});
        const Name mixed = swapped(op(scope, "MatMul", {weights, linear(scope + "/to_v", tokens, width, width)}));
        return {op(scope, "Add", {input.name, op(scope, "Reshape", {mixed, op(scope, "Shape", {input.name})})}), width};
    }

    Image rise(const Name& scope, const Image& input, const Image& skip) {
        const Name scales = floats(scope, {4}, [](int axis) { return axis < 2 ? 1 : 2; });
        const Name larger = op(scope, "Resize", {input.name, "", scales});
        return {op(scope, "Concat", {larger, skip.name}, {onnx::MakeAttribute("axis", std::int64_t{1})}),
                input.channels + skip.channels};
    }

    onnx::GraphProto& m_graph;
    UniqueNames m_names;
    Draws m_draws{1};
    Name m_time;
};

} // namespace

Result<> writeSampleModel(const std::filesystem::path& target) {
    constexpr const char* outline = R"(<ir_version: 8, opset_import: ["": 17], producer_name: "Halfscope">
        sample_unet (float[batch, 4, height, width] sample, float[batch] timestep)
            => (float[batch, 4, height, width] noise) {})";
    onnx::ModelProto model;
    if (const auto status = onnx::OnnxParser::Parse(model, outline); !status.IsOK())
        return fail("{}", status.ErrorMessage());
    UnetBuilder(*model.mutable_graph()).build();
    return writeWholeFile(target, model.SerializeAsString());
}

} // namespace halfscope
