#include "gpu/runnable/small_models.h"

#include <onnx/defs/parser.h>

namespace halfscope {
namespace {

RunnableModel runnableOf(const onnx::ModelProto& model) {
    RunnableModel runnable{.bytes = model.SerializeAsString()};
    for (const onnx::ValueInfoProto& output : model.graph().output())
        runnable.outputs.push_back(output.name());
    return runnable;
}

} // namespace

Result<RunnableModel> runnableFromText(const char* text) {
    onnx::ModelProto model;
    if (const auto status = onnx::OnnxParser::Parse(model, text); !status.IsOK())
        return fail("{}", status.ErrorMessage());
    return runnableOf(model);
}

std::string formOf(const onnx::NodeProto& node, const onnx::ModelProto& model) {
    constexpr std::int64_t irVersion = 8;
    onnx::ModelProto form;
    form.set_ir_version(irVersion);
    *form.mutable_opset_import() = model.opset_import();
    onnx::GraphProto& graph = *form.mutable_graph();
    graph.set_name("node");
    onnx::NodeProto& alone = *graph.add_node();
    alone.set_domain(node.domain());
    alone.set_op_type(node.op_type());
    *alone.mutable_attribute() = node.attribute();
    for (const std::string& input : node.input())
        alone.add_input(input.empty() ? "" : formatted("input{}", alone.input_size()));
    for (const std::string& output : node.output())
        alone.add_output(output.empty() ? "" : formatted("output{}", alone.output_size()));
    return form.SerializeAsString();
}

std::pair<RunnableModel, Sample> isolate(const FusedNode& node, std::vector<Array> inputs) {
    onnx::ModelProto model;
    std::ignore = model.ParseFromString(node.form);
    onnx::GraphProto& graph = *model.mutable_graph();
    Sample sample;
    for (const std::string& name : graph.node(0).input()) {
        if (name.empty())
            continue;
        Array& array = inputs[sample.size()];
        onnx::ValueInfoProto& input = *graph.add_input();
        input.set_name(name);
        input.mutable_type()->mutable_tensor_type()->set_elem_type(static_cast<int>(array.type));
        sample[name] = std::move(array);
    }
    for (const std::string& name : graph.node(0).output())
        if (!name.empty())
            graph.add_output()->set_name(name);
    return {runnableOf(model), std::move(sample)};
}

} // namespace halfscope
