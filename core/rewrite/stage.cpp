#include "core/rewrite/stage.h"

#include "core/base/text.h"

#include <cmath>
#include <numbers>

namespace halfscope {
namespace {

/// The histogram moves by the nearest power of two. `factor` is finite, and not zero.
TensorProfile scaledBy(TensorProfile tensor, double factor) {
    constexpr double largest = std::numeric_limits<float>::max();
    constexpr int leastExponentInHalf = -25; // What is smaller rounds to zero.
    const auto scaled = [&](float number) {
        return static_cast<float>(std::clamp(number * factor, -largest, largest));
    };
    Range& range = tensor.range;
    if (range.hasFinite())
        std::tie(range.min, range.max) = std::pair<float, float>(std::minmax({scaled(range.min), scaled(range.max)}));
    if (std::isfinite(range.smallest))
        range.smallest = std::abs(scaled(range.smallest));
    if (tensor.exponents.counts.empty())
        return tensor;
    const int shift = std::ilogb(factor * std::numbers::sqrt2);
    ExponentCounts counts{};
    range.vanishing = 0;
    for (const auto& [exponent, count] : tensor.exponents.byExponent()) {
        counts.at(std::clamp(exponent + shift + Histogram::bias, 0, 2 * Histogram::bias)) += count;
        if (exponent + shift < leastExponentInHalf)
            range.vanishing += count;
    }
    tensor.exponents = Histogram::of(counts);
    return tensor;
}

/// Rules scale queries and biases by constants, which makes values that no profile has seen.
void addScaledRanges(const Model& model, const Lineage& step, RangeTable& table) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("Mul") || !step.originOf(id).isNew || table.find(node.output(0)))
            continue;
        const std::optional<TensorProfile>& input = table.tensors[node.input(0)];
        const Range* factor = table.find(node.input(1));
        if (input && factor && model.values[node.input(1)].constant && factor->min == factor->max && factor->min != 0)
            table.tensors[node.output(0)] = scaledBy(*input, factor->min);
    }
}

/// Likewise where a rule has put a floor under a mask.
void addBoundedRanges(const Model& model, const Lineage& step, RangeTable& table) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.is("Max") || !step.originOf(id).isNew || table.find(node.output(0)))
            continue;
        const std::optional<TensorProfile>& input = table.tensors[node.input(0)];
        const Range* floor = table.find(node.input(1));
        if (!input || !floor)
            continue;
        Range range = input->range;
        range.min = floor->min; // The next batch may be padded, even if these were not.
        range.max = std::max(range.max, floor->min);
        range.inf = 0;
        table.tensors[node.output(0)] = TensorProfile{.range = range, .shapes = input->shapes};
    }
}

RangeTable carryRanges(const Stage& before, const Model& model, const Lineage& step) {
    const RangeTable& known = *before.ranges;
    RangeTable table = constantRanges(model);
    table.run = known.run;
    for (const ValueId id : model.values.ids()) {
        const std::vector<ValueId> sources = step.sourcesOf(id);
        if (table.tensors[id] || sources.empty() ||
            !std::ranges::all_of(sources, [&](ValueId each) { return known.find(each) != nullptr; }))
            continue;
        TensorProfile merged;
        for (const ValueId each : sources)
            merged.merge(*known.tensors[each]);
        if (before.model->values[sources.front()].name != model.values[id].name) // Its layout differs.
            merged.shapes.clear();
        const int exponent = step.exponentOf(id);
        table.tensors[id] = exponent == 0 ? std::move(merged) : scaledBy(std::move(merged), std::ldexp(1.0, -exponent));
    }
    addScaledRanges(model, step, table);
    addBoundedRanges(model, step, table);
    return table;
}

} // namespace

std::string Rescaling::describe() const {
    return formatted("{} divided by {}, since '{}' reaches {}", countOf(tensors, "tensor"), std::int64_t{1} << exponent,
                     printable(largest), formatNumber(peak));
}

StagePtr nextStage(const Stage& before, ModelPtr model, const Lineage& step, FusionFindings findings) {
    FusionFindings all = before.findings;
    for (FusionMatch& match : findings.matches) {
        match.nodes = before.fromSource.membersOf(match.nodes);
        all.matches.push_back(std::move(match));
    }
    for (NearMiss& miss : findings.nearMisses) {
        miss.node = before.fromSource.originOf(miss.node).anchor;
        all.nearMisses.push_back(std::move(miss));
    }
    RangesPtr ranges = std::make_shared<RangeTable>(carryRanges(before, *model, step));
    return std::make_shared<Stage>(Stage{.model = std::move(model),
                                         .ranges = std::move(ranges),
                                         .fromSource = before.fromSource.then(step),
                                         .findings = std::move(all),
                                         .rescalings = before.rescalings});
}

Result<StagePtr> runPasses(StagePtr stage, std::span<const Pass> passes, const Target& target, const JobContext& job) {
    for (const Pass& pass : passes) {
        HS_ASSIGN(StagePtr next, pass(*stage, target, job));
        if (next)
            stage = std::move(next);
    }
    return stage;
}

} // namespace halfscope
