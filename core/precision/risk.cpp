#include "core/precision/risk.h"

#include "core/base/text.h"
#include "core/precision/risk_rules.h"

namespace halfscope {

Risks assessRisks(const Model& model, const RangeTable& ranges, float threshold) {
    Risks risks{IdVector<NodeId, Risk>(model.nodes.size()), threshold};
    findLargeValues(model, ranges, risks);
    findKernelSums(model, ranges, risks);
    findUnderflows(model, ranges, risks);
    findExactValues(model, ranges, risks);
    return risks;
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
    const std::string tensor = std::format("{} '{}'", isOutput ? "output" : "input", model.values[risk.value].id);
    const std::string magnitude = formatNumber(risk.magnitude);
    const std::string threshold = formatNumber(risks.threshold);
    switch (risk.kind) {
    case RiskKind::NearThreshold:
        return std::format("{} reaches {}, over half the threshold of {}", tensor, magnitude, threshold);
    case RiskKind::ExactValue:
        return std::format("{} carries a size, position or phase, which float16 would round", tensor);
    case RiskKind::Underflow:
        return std::format("{} depends on values as small as {}, which float16 would lose", tensor, magnitude);
    case RiskKind::Mask:
        return std::format("{} carries an attention mask; in float16 a fully masked row would become NaN", tensor);
    case RiskKind::KernelSum:
        return risk.blocks
                   ? std::format("its sum over {} reaches {}, and GPU kernels keep that sum in float16", tensor,
                                 magnitude)
                   : std::format("GPU kernels keep its long sum over {} in float16; profile to see whether it fits",
                                 tensor);
    case RiskKind::Weight:
        return std::format("{} holds the constant {}, which does not fit float16", tensor, magnitude);
    case RiskKind::Overflow:
        return std::format("{} reaches {}, past the threshold of {}", tensor, magnitude, threshold);
    case RiskKind::NotFinite:
    case RiskKind::None: break;
    }
    return std::format("{} holds NaN or infinity even in float32", tensor);
}

} // namespace halfscope
