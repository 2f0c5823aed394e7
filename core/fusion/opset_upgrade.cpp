#include "core/fusion/opset_upgrade.h"

#include "core/base/text.h"
#include "core/inference/schema_slots.h"
#include "core/model/protos.h"
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// Here reductions took their axes as an input, and Split needed to be told its number of outputs.
constexpr int reformedOpset = 18;

bool isReformed(const Node& node, int opset) {
    const bool isReduction = node.domain.empty() && node.op.starts_with("Reduce") && findAttribute(*node.proto, "axes");
    return (isReduction || (node.is("Split") && node.input(1) == none<ValueId>)) &&
           versionOf(node.schema) < reformedOpset && opset >= reformedOpset;
}

} // namespace

Result<> checkUpgrade(const Model& model, int opset) {
    if (opsetOf(model) < 13)
        return fail("it takes opset {}, and one below 13 cannot be raised here", opset);
    for (const Node& node : model.nodes)
        if (!isReformed(node, opset) && !keepsMeaningAt(node, opset))
            return fail("it takes opset {}, where the {} {} would mean something else", opset, printable(node.op),
                        node.id);
    return {};
}

void upgradeNode(const Node& node, int opset, onnx::NodeProto& proto, onnx::GraphProto& graph,
                 const std::function<std::string()>& freshName) {
    if (!isReformed(node, opset))
        return;
    if (node.is("Split"))
        return setIntAttribute(proto, "num_outputs", proto.output_size());
    const std::vector<std::int64_t> axes = intsAttribute(proto, "axes");
    auto& attributes = *proto.mutable_attribute();
    attributes.erase(
        std::find_if(attributes.begin(), attributes.end(), [](const auto& each) { return each.name() == "axes"; }));
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(freshName());
    tensor.set_data_type(onnx::TensorProto::INT64);
    tensor.add_dims(std::ssize(axes));
    tensor.mutable_int64_data()->Add(axes.begin(), axes.end());
    proto.add_input(tensor.name());
}

} // namespace halfscope
