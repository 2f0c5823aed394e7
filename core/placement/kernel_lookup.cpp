#include "core/placement/kernel_lookup.h"

#include "core/inference/schema_slots.h"
#include "core/model/op_traits.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// The runtime tests only the first argument that is bound to a type variable.
const Argument* firstBound(const Node& node, std::string_view variable, Side side,
                           std::span<const Argument> arguments) {
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
        // With no schema, only the usual convention is known: "T" is the type of the first input.
        const SlotRule rule(node, side, slot);
        const bool isBound =
            node.schema ? rule.typeVariable() == variable || rule.name() == variable : variable == "T" && slot == 0;
        if (isBound && arguments[slot].value != none<ValueId>)
            return &arguments[slot];
    }
    return nullptr;
}

std::string_view refuseRecurrence(const Node& node) {
    const auto has = [&](std::string_view name) { return findAttribute(*node.proto, name) != nullptr; };
    if (has("activation_alpha") || has("activation_beta") || has("clip"))
        return "clipping or activation parameters";
    if (const auto* activations = findAttribute(*node.proto, "activations")) {
        const int gates = node.is("LSTM") ? 3 : 2;
        for (int index = 0; index < activations->strings_size(); ++index) {
            const std::string& name = activations->strings(index);
            if (node.is("RNN") ? name != "Tanh" && name != "Relu" : name != (index % gates == 0 ? "Sigmoid" : "Tanh"))
                return "these activations";
        }
    }
    if (node.is("LSTM") && (intAttribute(*node.proto, "input_forget", 0) != 0 || node.input(7) != none<ValueId>))
        return "peepholes or input_forget";
    return node.is("GRU") && intAttribute(*node.proto, "linear_before_reset", 0) != 1 ? "linear_before_reset = 0" : "";
}

} // namespace

const Kernel* findCudaKernel(const Model& model, const Node& node, std::span<const Argument> inputs,
                             std::span<const Argument> outputs) {
    const int version = node.schema ? schemaVersionOf(node) : 1;
    const auto holds = [&](const TypeConstraint& constraint) {
        const Argument* argument = firstBound(node, constraint.variable, Side::Input, inputs);
        argument = argument ? argument : firstBound(node, constraint.variable, Side::Output, outputs);
        return !argument || constraint.allows(model.values[argument->value].type.kind, argument->element);
    };
    for (const Kernel& kernel : KernelTable::cuda().kernelsOf(node.domain, node.op))
        if (kernel.firstVersion <= version && version <= kernel.lastVersion &&
            std::ranges::all_of(kernel.constraints, holds))
            return &kernel;
    return nullptr;
}

std::string_view cudaRefusal(const Node& node) {
    if (!node.proto)
        return {};
    if (isAnyOf(node, {"LSTM", "GRU", "RNN"}))
        return refuseRecurrence(node);
    if (isAnyOf(node, {"ArgMax", "ArgMin"}) && intAttribute(*node.proto, "select_last_index", 0) != 0)
        return "select_last_index";
    if (node.is("Cast") && intAttribute(*node.proto, "to", 0) == onnx::TensorProto::STRING)
        return "strings";
    if (!node.is("ConvTranspose"))
        return {};
    const std::vector<std::int64_t> pads = intsAttribute(*node.proto, "pads");
    const auto* autoPad = findAttribute(*node.proto, "auto_pad");
    const auto middle = pads.begin() + (std::ssize(pads) / 2);
    return !std::equal(pads.begin(), middle, middle) || (autoPad && autoPad->s().starts_with("SAME")) ? "uneven padding"
                                                                                                      : "";
}

} // namespace halfscope
