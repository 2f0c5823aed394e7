#include "core/model/op_traits.h"
#include "core/precision/risk_rules.h"

namespace halfscope {
namespace {

/// With no profile, shorter sums are not worth a warning.
constexpr double longSum = 8192;

std::optional<double> elementsOf(const Model& model, const RangeTable& ranges, ValueId value) {
    if (const auto& tensor = ranges.tensors[value]; tensor && tensor->largestShape)
        return tensor->largestCount();
    const auto count = model.values[value].type.elementCount();
    return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

/// The sum, worked back from the result that the node makes of it.
double sumBehind(const Node& node, const Range& result, double terms) {
    if (node.is("ReduceMean"))
        return result.peak() * terms;
    if (node.is("ReduceL2"))
        return static_cast<double>(result.peak()) * result.peak();
    return result.hasFinite() ? std::exp(std::min(result.max, 80.0F)) : 0;
}

} // namespace

void findKernelSums(const Model& model, const RangeTable& ranges, Risks& risks) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const ValueId input = node.input(0);
        const ValueId output = node.output(0);
        if (!isAnyOf(node, {"ReduceMean", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp"}) || !isFloat32(model, input) ||
            output == none<ValueId>)
            continue;
        const auto before = elementsOf(model, ranges, input);
        const auto after = elementsOf(model, ranges, output);
        const double terms = before && after && *after > 0 ? *before / *after : 0;
        const Range* result = ranges.find(output);
        // The mean's kernel holds the number of terms in float16 too.
        const double largest = std::max(result ? sumBehind(node, *result, terms) : 0,
                                        node.is("ReduceMean") && terms > halfLimit ? terms : 0);
        if (largest > risks.threshold)
            risks.note(id, {RiskKind::KernelSum, true, input, static_cast<float>(std::min(largest, 1e38))});
        else if (!result && terms >= longSum)
            risks.note(id, {RiskKind::KernelSum, false, input});
    }
}

} // namespace halfscope
