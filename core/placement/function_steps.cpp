#include "core/model/protos.h"
#include "core/ops/runtime_schemas.h"
#include "core/placement/runtime_graph.h"

#include <onnx/defs/schema.h>

namespace halfscope {

namespace {

using Step = RuntimeGraph::Step;

struct Expansion {
    onnx::FunctionProto function;
    std::deque<Node> nodes;
};

bool buildFunction(const RuntimeGraph& graph, const Step& call, onnx::FunctionProto& function) try {
    if (call.schema->HasContextDependentFunction()) {
        std::vector<onnx::TypeProto> types(call.inputs.size());
        for (std::size_t slot = 0; slot < types.size(); ++slot)
            if (call.inputs[slot] != none<TensorId>)
                types[slot].mutable_tensor_type()->set_elem_type(
                    static_cast<int>(graph.tensors[call.inputs[slot]].element));
        const onnx::FunctionBodyBuildContextImpl context(*call.node->proto, types);
        return call.schema->BuildContextDependentFunction(context, function, graph.opset);
    }
    const onnx::FunctionProto* fixed = call.schema->GetFunction(graph.opset, false);
    function = fixed ? *fixed : function;
    return fixed != nullptr;
} catch (const std::exception&) {
    return false;
}

void bindAttributes(onnx::NodeProto& node, const Step& call) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        const auto declared = call.schema->attributes().find(attribute.ref_attr_name());
        if (declared == call.schema->attributes().end())
            continue;
        const onnx::AttributeProto* given = findAttribute(*call.node->proto, attribute.ref_attr_name());
        const std::string name = attribute.name();
        attribute = given ? *given : declared->second.default_value;
        attribute.set_name(name);
    }
}

RuntimeGraph::Tensor constantOf(const onnx::AttributeProto& value) {
    if (value.has_t())
        return {.element = elementTypeOf(value.t()), .initializerSize = elementCountOf(value.t())};
    return {.element = value.name().starts_with("value_int") ? ElementType::Int64 : ElementType::Float32,
            .initializerSize = std::max({1, value.ints_size(), value.floats_size()})};
}

ElementType outputType(const RuntimeGraph& graph, const Step& step, std::size_t output) {
    const SlotRule rule(step.schema, Side::Output, output);
    for (std::size_t slot = 0; slot < step.inputs.size(); ++slot)
        if (step.inputs[slot] != none<TensorId> &&
            SlotRule(step.schema, Side::Input, slot).typeString() == rule.typeString())
            return graph.tensors[step.inputs[slot]].element;
    if (step.node->is("ConstantOfShape")) {
        const onnx::AttributeProto* value = findAttribute(*step.node->proto, "value");
        return value ? elementTypeOf(value->t()) : ElementType::Float32;
    }
    return static_cast<ElementType>(intAttribute(*step.node->proto, "to", static_cast<int>(rule.onlyType())));
}

} // namespace

std::optional<std::vector<Step>> expandFunction(RuntimeGraph& graph, const Step& call) {
    const auto expansion = std::make_shared<Expansion>();
    onnx::FunctionProto& function = expansion->function;
    if (!isDefinedByFunction(call.schema) || !call.node->proto || !call.node->bodies.empty() ||
        present(call.outputs).empty() || !buildFunction(graph, call, function))
        return {};
    graph.madeUp.push_back(expansion);

    std::unordered_map<std::string, TensorId> named;
    for (int slot = 0; slot < std::min<int>(function.input_size(), std::ssize(call.inputs)); ++slot)
        named[function.input(slot)] = call.inputs[slot];
    for (int slot = 0; slot < std::min<int>(function.output_size(), std::ssize(call.outputs)); ++slot)
        if (call.outputs[slot] != none<TensorId>)
            named[function.output(slot)] = call.outputs[slot];
    const auto define = [&, value = graph.tensors[present(call.outputs).front()].value](const std::string& name,
                                                                                        RuntimeGraph::Tensor tensor) {
        tensor.value = value;
        tensor.isInsideFunction = true;
        return named.contains(name) ? named[name] : named[name] = graph.tensors.add(tensor);
    };

    std::vector<Step> steps;
    for (onnx::NodeProto& proto : *function.mutable_node()) {
        bindAttributes(proto, call);
        if (proto.op_type() == "Constant" && proto.attribute_size() == 1) {
            define(proto.output(0), constantOf(proto.attribute(0)));
            continue;
        }
        const Node& node = expansion->nodes.emplace_back(
            Node{.proto = &proto, .schema = findSchema("", proto.op_type(), graph.opset), .op = proto.op_type()});
        Step step{
            .source = call.source, .node = &node, .schema = node.schema, .graph = call.graph, .isInsideFunction = true};
        for (const std::string& input : proto.input())
            step.inputs.push_back(named.contains(input) ? named[input] : none<TensorId>);
        for (const std::string& output : proto.output())
            step.outputs.push_back(output.empty()
                                       ? none<TensorId>
                                       : define(output, {.element = outputType(graph, step, step.outputs.size())}));
        steps.push_back(std::move(step));
    }
    return steps;
}

} // namespace halfscope
