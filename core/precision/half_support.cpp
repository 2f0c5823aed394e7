#include "core/precision/half_support.h"

#include "core/model/op_traits.h"
#include "core/model/protos.h"
#include "core/precision/risk_rules.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

std::vector<bool> slotsAllowingHalf(const Model& model, const Node& node, Side side) {
    const std::vector<ValueId>& values = side == Side::Input ? node.inputs : node.outputs;
    std::vector<bool> allowed(values.size());
    for (std::size_t slot = 0; slot < values.size(); ++slot) {
        // Resize's region holds coordinates. The schema allows float16 there, but runtimes read float32.
        const bool isRegion = node.is("Resize") && side == Side::Input && slot == 1;
        if (isFloat32(model, values[slot]) && !isRegion)
            allowed[slot] = SlotRule(node, side, slot)
                                .allows(schemaTypeName(model.values[values[slot]].type, ElementType::Float16));
    }
    return allowed;
}

bool sharesTypeWithInput(const Node& node, std::size_t output) {
    const std::string_view variable = SlotRule(node, Side::Output, output).typeVariable();
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (node.inputs[slot] != none<ValueId> && SlotRule(node, Side::Input, slot).typeVariable() == variable)
            return true;
    return false;
}

/// Their schemas allow float16, but the result would be wrong or would not run.
bool isUnreliableInHalf(const Node& node) {
    // Operators of other domains keep float32 numbers in attributes. BitCast depends on the width, the function behind
    // MeanVarianceNormalization adds a float32 epsilon, and the runtime's float16 QuantizeLinear rounds wrongly.
    if (!node.domain.empty() || isAnyOf(node, {"BitCast", "MeanVarianceNormalization", "QuantizeLinear"}))
        return true;
    const onnx::AttributeProto* reduction =
        node.op.starts_with("Scatter") ? findAttribute(*node.proto, "reduction") : nullptr;
    return reduction && reduction->s() != "none";
}

/// The float32 values at the node, and at the ends of its bodies.
std::vector<ValueId> valuesThatMatter(const Model& model, const Node& node) {
    std::vector<ValueId> values = valuesAround(node);
    if (takesAnyPrecision(node, 0) && node.input(0) != none<ValueId>)
        values.erase(values.begin());
    for (const GraphId body : node.bodies)
        for (const auto* ends : {&model.graphs[body].inputs, &model.graphs[body].outputs})
            values.insert(values.end(), ends->begin(), ends->end());
    return values;
}

} // namespace

bool takesAnyPrecision(const Node& node, std::size_t slot) {
    return slot == 0 && node.schema && (readsOnlyShape(node) || node.is("Cast"));
}

HalfSupport::HalfSupport(const Model& model) {
    for (const Node& node : model.nodes)
        m_nodes.add(examine(model, node));
}

HalfSupport::Entry HalfSupport::examine(const Model& model, const Node& node) {
    const std::vector<ValueId> values = valuesThatMatter(model, node);
    const auto any = [&](auto predicate) {
        return std::ranges::any_of(values, [&](ValueId value) { return predicate(model.values[value].type); });
    };
    if (!any([](const ValueType& type) { return type.element == ElementType::Float32; }))
        return {Support::NoFloat32};
    if (!node.schema)
        return {Support::NoSchema};
    if (any([](const ValueType& type) { return type.element == ElementType::Unknown; }))
        return {Support::UnknownType};
    if (isUnreliableInHalf(node))
        return {Support::Unreliable};
    if (!node.bodies.empty() && !isAnyOf(node, {"If", "Loop", "Scan"}))
        return {Support::Forbidden};
    if (node.is("Constant") ? !model.values[values.back()].constant
                            : node.is("Optional") && node.input(0) == none<ValueId>)
        return {Support::TypeInAttribute};

    Entry entry{Support::Convertible, slotsAllowingHalf(model, node, Side::Input),
                slotsAllowingHalf(model, node, Side::Output)};
    if (isFloat32(model, node.input(0)) && !entry.inputs[0])
        return {Support::Forbidden};
    // The writer knows how to change these nodes' types; for sequences, the item's type follows the container's.
    const bool setsOwnType = isAnyOf(node, {"Cast", "Constant", "ConstantOfShape", "If", "Loop", "Scan"}) ||
                             any([](const ValueType& type) { return !type.isTensor(); });
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        if (!isFloat32(model, node.outputs[slot]))
            continue;
        const bool isTied = setsOwnType || sharesTypeWithInput(node, slot);
        if (!entry.outputs[slot] && (slot == 0 || isTied))
            return {Support::Forbidden};
        // The statistics that LayerNormalization can hand out are float32 whatever its input is.
        if (!isTied && !node.is("LayerNormalization"))
            return {Support::TypeInAttribute};
        entry.outputs[slot] = isTied;
    }
    const bool changes =
        !node.bodies.empty() || std::ranges::count(entry.inputs, true) + std::ranges::count(entry.outputs, true) > 0;
    return changes ? entry : Entry{Support::Forbidden};
}

} // namespace halfscope
