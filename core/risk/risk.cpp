#include "core/risk/risk.h"

#include "core/base/text.h"
#include "core/ops/op_traits.h"
#include "core/risk/risk_rules.h"

namespace halfscope {

namespace {

/// A risk that its rule did not trace starts at the first of a run of nodes that have its kind.
void findOrigins(const Model& model, Risks& risks) {
    for (const NodeId id : model.nodes.ids()) {
        Risk& risk = risks.ofNode[id];
        if (risk.kind == RiskKind::None || risk.origin != none<NodeId>)
            continue;
        risk.origin = id;
        for (const ValueId input : present(model.nodes[id].inputs))
            if (const Value& value = model.values[input]; risk.kind != RiskKind::KernelSum && !value.constant &&
                                                          value.producer != none<NodeId> &&
                                                          risks.ofNode[value.producer].kind == risk.kind)
                risk.origin = std::min(risk.origin, risks.ofNode[value.producer].origin);
    }
}

/// Why a value needs its precision, if `asker` is the node that asks for it.
std::string purposeOf(const Model& model, NodeId asker) {
    if (asker == none<NodeId>)
        return "an output holds it as a whole number";
    const Node& node = model.nodes[asker];
    const std::string named = formatted("the {} '{}'", printable(node.op), node.id);
    switch (sensitivityOf(node)) {
    case Sensitivity::Periodic: return formatted("it makes the phase of {}", named);
    case Sensitivity::Locates: return formatted("it makes the coordinates of {}", named);
    case Sensitivity::Sums:
    case Sensitivity::Centres:
    case Sensitivity::Product: return formatted("most of it cancels in {}", named);
    case Sensitivity::Keeps:
    case Sensitivity::Resamples:
    case Sensitivity::Steps: return formatted("it makes a size, position or threshold for {}", named);
    default: return formatted("{} magnifies its error", named);
    }
}

} // namespace

Risks assessRisks(const Model& model, const RangeTable& ranges, const HalfFormat& format, float threshold,
                  const Target& target) {
    Risks risks{IdVector<NodeId, Risk>(model.nodes.size()), &format, threshold};
    findLargeValues(model, ranges, risks);
    findKernelSums(model, ranges, target, risks);
    findPrecisionNeeds(model, ranges, risks);
    findOrigins(model, risks);
    return risks;
}

std::optional<double> headroomOf(const Risks& risks, NodeId node) {
    const Risk& risk = risks.ofNode[node];
    const double magnitude = risk.magnitude;
    if (risk.kind == RiskKind::NotFinite)
        return 0;
    if (magnitude == 0)
        return {};
    if (risk.coarseness > 0)
        return 1 / risk.coarseness;
    if (risk.kind == RiskKind::Underflow)
        return magnitude / risks.format->smallest();
    return risks.format->limit / magnitude;
}

std::string_view keyOf(RiskKind kind) {
    switch (kind) {
    case RiskKind::NearThreshold: return "near_threshold";
    case RiskKind::ExactValue: return "exact_value";
    case RiskKind::Underflow: return "underflow";
    case RiskKind::Mask: return "mask";
    case RiskKind::KernelSum: return "kernel_overflow";
    case RiskKind::Weight: return "weight";
    case RiskKind::Overflow: return "overflow";
    case RiskKind::NotFinite: return "not_finite";
    case RiskKind::None: break;
    }
    return "none";
}

std::string explain(const Model& model, const Risks& risks, NodeId node) {
    const Risk& risk = risks.ofNode[node];
    if (risk.kind == RiskKind::None)
        return {};
    const std::vector<ValueId>& outputs = model.nodes[node].outputs;
    const bool isOutput = std::ranges::find(outputs, risk.value) != outputs.end();
    const std::string tensor = formatted("{} '{}'", isOutput ? "output" : "input", model.values[risk.value].id);
    const std::string magnitude = formatNumber(risk.magnitude);
    const std::string threshold = formatNumber(risks.threshold);
    const std::string_view half = risks.format->name;
    switch (risk.kind) {
    case RiskKind::NearThreshold:
        return formatted("{} reaches {}, over half the threshold of {}", tensor, magnitude, threshold);
    case RiskKind::ExactValue:
    case RiskKind::Underflow:
        if (risk.coarseness > 0)
            return formatted("{} needs finer steps than {} has, since {}", tensor, half, purposeOf(model, risk.asker));
        return formatted("{} depends on values as small as {}, which {} would lose", tensor, magnitude, half);
    case RiskKind::Mask:
        return formatted("{} carries an attention mask; in {} a fully masked row would become NaN", tensor, half);
    case RiskKind::KernelSum:
        if (isAnyOf(model.nodes[node], {"Add", "Sub", "LayerNormalization"}))
            return formatted(
                "the runtime's optimizer joins this Add and norm into a kernel that keeps the mean square of "
                "{} in {}, and that can reach {}",
                tensor, half, magnitude);
        return risk.blocks
                   ? formatted("its sum over {} can reach {}, and GPU kernels keep that sum in {}", tensor, magnitude,
                               half)
                   : formatted("GPU kernels keep its sum over {} in {}; profile to see whether it fits", tensor, half);
    case RiskKind::Weight: return formatted("{} holds the constant {}, which does not fit {}", tensor, magnitude, half);
    case RiskKind::Overflow: return formatted("{} reaches {}, past the threshold of {}", tensor, magnitude, threshold);
    case RiskKind::NotFinite:
    case RiskKind::None: break;
    }
    return formatted("{} holds NaN or infinity even in float32", tensor);
}

} // namespace halfscope
