#include "core/explore/fates.h"

namespace halfscope {
namespace {

/// Whether the user has allowed a fused node that overflows inside, where the result's own risks cannot see it.
bool hidesOverflow(const Conversion& conversion, NodeId id) {
    const auto inherited = conversion.plan->inherited.find(id);
    if (inherited == conversion.plan->inherited.end() || inherited->second.choice != Choice::Allow)
        return false;
    const Lineage& lineage = conversion.result->fromSource;
    const Lineage::Origin origin = lineage.originOf(id);
    const auto isScaled = [&](ValueId value) { return lineage.exponentOf(value) != 0; };
    const auto overflows = [&](NodeId member) {
        const Risk& risk = conversion.sourcePlan->risks.ofNode[member];
        return risk.blocks && risk.kind == RiskKind::Overflow;
    };
    return origin.isNew && origin.sumsInHalf && std::ranges::any_of(origin.members, overflows) &&
           std::ranges::none_of(valuesAround(conversion.plan->model().nodes[id]), isScaled);
}

} // namespace

Fates fatesOfResult(const Conversion& conversion) {
    const Plan& plan = *conversion.plan;
    Fates fates(plan.nodes.size());
    for (const NodeId id : plan.nodes.ids()) {
        if (plan.nodes[id].isBlocked())
            fates[id] = Fate::Kept;
        else if (plan.nodes[id].precision == Precision::Half &&
                 (plan.risks.ofNode[id].blocks || hidesOverflow(conversion, id)))
            fates[id] = Fate::Breaks;
    }
    return fates;
}

Fates fatesOfSource(const Conversion& conversion) {
    Fates ofResult = fatesOfResult(conversion);
    if (!conversion.isRewritten())
        return ofResult;
    const Plan& source = *conversion.sourcePlan;
    Fates fates(source.nodes.size());
    for (const NodeId id : ofResult.ids()) {
        if (ofResult[id] == Fate::Fine)
            continue;
        const Lineage::Origin origin = conversion.result->fromSource.originOf(id);
        const auto isAtRisk = [&](NodeId member) { return source.risks.ofNode[member].blocks; };
        const bool blamesAll = ofResult[id] == Fate::Kept || std::ranges::none_of(origin.members, isAtRisk);
        for (const NodeId member : origin.members)
            if (blamesAll
                    ? !source.model().nodes[member].is("Constant") && source.nodes[member].precision != Precision::Other
                    : isAtRisk(member))
                fates[member] = std::max(fates[member], ofResult[id]);
    }
    return fates;
}

} // namespace halfscope
