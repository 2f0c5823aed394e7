#include "core/placement/kernel_lookup.h"

#include "core/inference/schema_slots.h"
#include "core/model/half_format.h"
#include "core/model/op_traits.h"
#include "core/model/protos.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// The runtime tests only the first argument that is bound to a type variable.
SlotType firstBound(const Signature& signature, std::string_view variable) {
    for (const Side side : {Side::Input, Side::Output}) {
        const std::vector<SlotType>& types = side == Side::Input ? signature.inputs : signature.outputs;
        for (std::size_t slot = 0; slot < types.size(); ++slot) {
            // With no schema, only the usual convention is known: "T" is the type of the first input.
            const SlotRule rule(signature.schema, side, slot);
            if (types[slot] && (signature.schema ? rule.typeString() == variable || rule.name() == variable
                                                 : variable == "T" && slot == 0))
                return types[slot];
        }
    }
    return {};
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

KernelMatch findKernel(const KernelTable& table, const Signature& signature) {
    const int version = std::max(versionOf(signature.schema), 1);
    KernelMatch match;
    for (const Kernel& kernel : table.kernelsOf(signature.node->domain, signature.node->op)) {
        if (version < kernel.firstVersion || version > kernel.lastVersion)
            continue;
        const auto holds = [&](const TypeConstraint& constraint) {
            const SlotType type = firstBound(signature, constraint.variable);
            const bool isAllowed = !type || constraint.allows(type->first, type->second);
            if (!isAllowed && !isHalf(match.refusedType))
                match.refusedType = type->second;
            return isAllowed;
        };
        if (std::ranges::all_of(kernel.constraints, holds))
            return {&kernel};
    }
    return match;
}

bool runsOnCpu(const Release& release, Signature signature) {
    if (findKernel(release.cpu, signature).kernel)
        return true;
    const auto isFloat16 = [](const SlotType& type) {
        return type && type->first == ValueType::Kind::Tensor && type->second == ElementType::Float16;
    };
    if (!signature.node->bodies.empty() || std::ranges::none_of(signature.inputs, isFloat16))
        return false;
    for (auto* types : {&signature.inputs, &signature.outputs})
        std::ranges::replace_if(*types, isFloat16, SlotType({ValueType::Kind::Tensor, ElementType::Float32}));
    return findKernel(release.cpu, signature).kernel != nullptr;
}

std::string_view cudaRefusal(const Model& model, const Node& node) {
    if (!node.proto)
        return {};
    if (node.op == "NhwcConv" && node.input(1) != none<ValueId> && !model.values[node.input(1)].constant)
        return "weights that are not constant";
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
