#include "core/inference/preconditions.h"

#include "core/model/protos.h"
#include "core/ops/schema_slots.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

constexpr std::int64_t mostAxes = 1024;

bool isCount(std::string_view name) {
    constexpr std::array<std::string_view, 8> names{"strides",     "dilations", "kernel_shape", "blocksize",
                                                    "block_shape", "group",     "depth",        "frame_step"};
    return std::ranges::count(names, name) > 0 || name.ends_with("num_heads");
}

bool isAttributeInRange(const onnx::AttributeProto& attribute) {
    const auto allBetween = [&](std::int64_t least, std::int64_t most) {
        const auto fits = [&](std::int64_t number) { return number >= least && number <= most; };
        return attribute.type() == onnx::AttributeProto::INT ? fits(attribute.i())
                                                             : std::ranges::all_of(attribute.ints(), fits);
    };
    if (isCount(attribute.name()))
        return allBetween(1, INT32_MAX);
    if (attribute.name() == "batch_dims")
        return allBetween(0, mostAxes);
    return (!attribute.name().ends_with("axis") && !attribute.name().ends_with("axes")) ||
           allBetween(-mostAxes, mostAxes);
}

bool isInputInRange(const Node& node, std::size_t slot, Knowledge& knowledge) {
    const ValueId input = node.inputs[slot];
    const auto& dims = knowledge.type(input).tensor_type().shape().dim();
    if (std::ranges::any_of(dims, [](const auto& dim) { return dim.dim_value() < 0; }))
        return false;
    const SlotRule rule(node, Side::Input, slot);
    // A vector in a slot that takes only int64 has an element for each axis.
    if (dims.size() == 1 && dims[0].dim_value() > mostAxes && rule.onlyType() == ElementType::Int64)
        return false;
    if (!isCount(rule.name()) && (rule.name() != "split" || !dims.empty()))
        return true;
    const auto isPositive = [](auto count) { return count > 0; };
    const std::vector<double> counts = knowledge.numbers(input).value_or(std::vector<double>{1});
    return !counts.empty() && std::ranges::all_of(counts, isPositive) &&
           std::ranges::all_of(knowledge.integers(input).value_or(std::vector<std::int64_t>()), isPositive);
}

} // namespace

bool hasSensibleAttributes(const Node& node) {
    const auto countsSome = [&](const char* name, const std::vector<ValueId>& values) {
        const onnx::AttributeProto* count = findAttribute(*node.proto, name);
        return !count || (count->i() >= 1 && count->i() <= std::ssize(values));
    };
    return countsSome("num_scan_inputs", node.inputs) && countsSome("num_outputs", node.outputs) &&
           std::ranges::all_of(node.proto->attribute(), isAttributeInRange);
}

bool isSafeToInfer(const Node& node, Knowledge& knowledge) {
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] != none<ValueId> && !isInputInRange(node, slot, knowledge))
            return false;
    return hasSensibleAttributes(node);
}

} // namespace halfscope
