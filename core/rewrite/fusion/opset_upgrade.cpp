#include "core/rewrite/fusion/opset_upgrade.h"

#include "core/base/text.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/ops/schema_slots.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

bool crosses(const Node& node, int version, int opset) {
    return node.schema && node.domain.empty() && versionOf(node.schema) < version && opset >= version;
}

/// The attribute of the node that has become its second input by `opset`, or null.
const onnx::AttributeProto* movedAttribute(const Node& node, int opset) {
    if (isAnyOf(node, {"Squeeze", "Unsqueeze", "ReduceSum", "Split"}))
        return crosses(node, 13, opset) ? findAttribute(*node.proto, node.is("Split") ? "split" : "axes") : nullptr;
    return has(node, Trait::Reduces) && crosses(node, 18, opset) ? findAttribute(*node.proto, "axes") : nullptr;
}

bool mustCountOutputs(const Node& node, int opset) {
    return node.is("Split") && node.input(1) == none<ValueId> && crosses(node, 18, opset);
}

/// Until opset 13 these took all axes from the given one on as a single axis.
bool flattensAxes(const Node& node, int opset) {
    return isAnyOf(node, {"Softmax", "LogSoftmax", "Hardmax"}) && crosses(node, 13, opset);
}

bool losesRatio(const Node& node, int opset) {
    return node.is("Dropout") && crosses(node, 12, opset);
}

bool canUpgrade(const Model& model, const Node& node, int opset) {
    if (flattensAxes(node, opset) && node.input(0) != none<ValueId>) {
        const std::int64_t axis = intAttribute(*node.proto, "axis", 1);
        return axis == -1 || axis == std::ssize(model.values[node.input(0)].type.shape.value_or(Shape())) - 1;
    }
    if (node.is("Resize") && textAttribute(*node.proto, "coordinate_transformation_mode", "") == "tf_half_pixel_for_nn")
        return !crosses(node, 13, opset);
    return movedAttribute(node, opset) || mustCountOutputs(node, opset) || losesRatio(node, opset) ||
           keepsMeaningAt(node, opset);
}

void removeAttribute(onnx::NodeProto& proto, std::string_view name) {
    auto& all = *proto.mutable_attribute();
    if (const auto found = std::ranges::find(all, name, &onnx::AttributeProto::name); found != all.end())
        all.erase(found);
}

} // namespace

Result<> checkUpgrade(const Model& model, int opset) {
    for (const Node& node : model.nodes)
        if (!canUpgrade(model, node, opset))
            return fail("it takes opset {}, where the {} {} would mean something else", opset, printable(node.op),
                        node.id);
    return {};
}

void upgradeNode(const Node& node, int opset, onnx::NodeProto& proto, onnx::GraphProto& graph, UniqueNames& names) {
    if (const onnx::AttributeProto* moved = movedAttribute(node, opset)) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(names.claim(moved->name()));
        tensor.set_data_type(onnx::TensorProto::INT64);
        tensor.add_dims(moved->ints_size());
        *tensor.mutable_int64_data() = moved->ints();
        proto.add_input(tensor.name());
        removeAttribute(proto, std::string(moved->name()));
    } else if (mustCountOutputs(node, opset)) {
        setIntAttribute(proto, "num_outputs", proto.output_size());
    } else if (flattensAxes(node, opset)) {
        removeAttribute(proto, "axis"); // The last axis is now the default.
    } else if (losesRatio(node, opset)) {
        removeAttribute(proto, "ratio"); // It matters only in training.
    }
}

} // namespace halfscope
