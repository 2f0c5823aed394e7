#include "core/target/kernel_lookup.h"

#include "core/model/half_format.h"
#include "core/ops/schema_slots.h"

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

} // namespace halfscope
