#include "core/model/protos.h"
#include "core/ops/mask_floor.h"
#include "core/ops/schema_slots.h"
#include "core/risk/risk_rules.h"
#include "core/risk/skip_norms.h"

namespace halfscope {
namespace {

/// With no profile, shorter sums are not worth a warning.
constexpr double longSum = 8192;

std::optional<double> elementsOf(const Model& model, const RangeTable& ranges, ValueId value) {
    if (const auto& tensor = ranges.tensors[value]; tensor && tensor->largestShape())
        return elementsIn(*tensor->largestShape());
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

/// The last dimension of a value, or 1 if that is unknown.
double widthOf(const Model& model, const RangeTable& ranges, ValueId value) {
    if (const auto& tensor = ranges.tensors[value];
        tensor && tensor->largestShape() && !tensor->largestShape()->empty())
        return static_cast<double>(tensor->largestShape()->back());
    const auto& shape = model.values[value].type.shape;
    return shape && !shape->empty() && shape->back().isFixed() ? static_cast<double>(shape->back().size) : 1;
}

/// The root mean square, from the histogram if there is one.
double typicalSize(const TensorProfile& tensor) {
    double squares = 0;
    for (const auto& [exponent, count] : tensor.exponents.byExponent())
        squares += static_cast<double>(count) * std::ldexp(2.0, 2 * exponent);
    return squares > 0
               ? std::min<double>(std::sqrt(squares / static_cast<double>(tensor.range.count)), tensor.range.peak())
               : tensor.range.peak();
}

/// A query's product with a key: either both peaks meet, or a whole head of typical elements lines up.
double largestScore(const Model& model, const RangeTable& ranges, const Node& node) {
    const ValueId query = node.input(0);
    const ValueId other = ranges.find(node.input(1)) ? node.input(1) : query;
    const TensorProfile& first = *ranges.tensors[query];
    const TensorProfile& second = *ranges.tensors[other];
    const double width = widthOf(model, ranges, query);
    const bool isSplit = first.largestShape() && first.largestShape()->size() > 3;
    const auto heads =
        std::max<std::int64_t>(1, intAttribute(*node.proto, node.domain.empty() ? "q_num_heads" : "num_heads", 1));
    const double head = isSplit ? width : width / static_cast<double>(heads);
    if (node.op == "Attention" && !node.domain.empty()) { // Its second input projects the first.
        const double projected =
            std::max(typicalSize(first) * std::sqrt(width), double{first.range.peak()}) * typicalSize(second);
        return projected * projected * head;
    }
    return std::max(double{first.range.peak()} * second.range.peak(), typicalSize(first) * typicalSize(second) * head);
}

/// How large the sum inside a fused kernel can get. Nothing if its inputs were not measured.
std::optional<double> largestFusedSum(const Model& model, const RangeTable& ranges, const Node& node,
                                      bool addsSquares) {
    if (!ranges.run || (isFloat32(model, node.input(0)) && !ranges.find(node.input(0))))
        return {};
    if (has(node, Trait::Attends))
        return ranges.find(node.input(0)) ? largestScore(model, ranges, node) : 0;
    double sum = 0;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (const std::string_view name = SlotRule(node, Side::Input, slot).name();
            name != "gamma" && name != "beta" && ranges.find(node.inputs[slot]))
            sum += ranges.find(node.inputs[slot])->peak();
    return addsSquares ? sum * sum : sum;
}

void findFusedSums(const Model& model, const RangeTable& ranges, const Target& target, Risks& risks) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!hasAny(node, {Trait::Attends, Trait::AddsOperands}) || node.input(0) == none<ValueId> ||
            !isFloat32(model, node.output(0)))
            continue;
        const bool addsSquares =
            node.op == "EmbedLayerNormalization" || (has(node, Trait::SkipNorm) && target.sumsSkipNormsInHalf);
        // Larger scores could outweigh a bounded mask.
        const double limit =
            hasBoundedMask(model, ranges, node, *risks.format)
                ? std::min<double>(risks.threshold,
                                   largestMaskedScore /
                                       std::min(1.0F, std::abs(floatAttribute(*node.proto, "scale", 1))))
                : risks.threshold;
        if (const auto largest = largestFusedSum(model, ranges, node, addsSquares); !largest)
            risks.note(id, {RiskKind::KernelSum, false, node.input(0)});
        else if (*largest > limit)
            risks.note(id, {RiskKind::KernelSum, true, node.input(0), static_cast<float>(std::min(*largest, 1e38))});
    }
}

/// No row's mean square is larger: it is that of a row made of the largest elements that were seen.
double largestMeanSquare(const TensorProfile& tensor, double width) {
    const double peak = tensor.range.peak();
    const std::map<int, std::uint64_t> counts = tensor.exponents.byExponent();
    if (counts.empty())
        return peak * peak;
    double squares = 0;
    double room = width;
    for (const auto& [exponent, count] : counts | std::views::reverse) {
        const double taken = std::min(room, static_cast<double>(count));
        squares += taken * std::pow(std::min(peak, std::ldexp(2.0, exponent)), 2);
        room -= taken;
    }
    return squares / width;
}

/// Both nodes are blocked, since the optimizer fuses a norm across some Casts.
void findOptimizersSkipNorms(const Model& model, const RangeTable& ranges, Risks& risks) {
    for (const NodeId norm : model.nodes.ids()) {
        const NodeId add = addFusedInto(model, model.nodes[norm]);
        const ValueId sum = add == none<NodeId> ? none<ValueId> : model.nodes[add].output(0);
        if (!isFloat32(model, sum) || !ranges.find(sum))
            continue;
        const double largest = largestMeanSquare(*ranges.tensors[sum], widthOf(model, ranges, sum));
        if (largest <= risks.threshold)
            continue;
        for (const NodeId node : {add, norm})
            risks.note(node, {RiskKind::KernelSum, true, sum, static_cast<float>(std::min(largest, 1e38))});
    }
}

/// LpNormalization's result says nothing of its sum of squares, so that is judged from the input.
void findLengths(const Model& model, const RangeTable& ranges, Risks& risks) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("LpNormalization") || !isFloat32(model, node.input(0)) || !ranges.find(node.input(0)))
            continue;
        const TensorProfile& input = *ranges.tensors[node.input(0)];
        const double power = intAttribute(*node.proto, "p", 2) == 1 ? 1 : 2;
        const double sum = std::max(std::pow(double{input.range.peak()}, power),
                                    std::pow(typicalSize(input), power) * widthOf(model, ranges, node.input(0)));
        if (sum > risks.threshold)
            risks.note(id, {RiskKind::KernelSum, true, node.input(0), static_cast<float>(std::min(sum, 1e38))});
    }
}

} // namespace

void findKernelSums(const Model& model, const RangeTable& ranges, const Target& target, Risks& risks) {
    if (risks.format->element != ElementType::Float16)
        return; // bfloat16 holds any sum that float32 does.
    findFusedSums(model, ranges, target, risks);
    if (target.sumsSkipNormsInHalf)
        findOptimizersSkipNorms(model, ranges, risks);
    findLengths(model, ranges, risks);
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const ValueId input = node.input(0);
        const ValueId output = node.output(0);
        if (!has(node, Trait::HidesSum) || !isFloat32(model, input) || output == none<ValueId>)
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
