#include "core/explore/item_facts.h"

#include "core/ops/op_traits.h"
#include <numeric>

namespace halfscope {
namespace {

void add(ItemFacts& total, const ItemFacts& part) {
    total.family = std::max(total.family, part.family);
    total.peak = std::max(total.peak, part.peak);
    total.nodes += part.nodes;
    total.kept += part.kept;
    total.breaking += part.breaking;
    total.half += part.half;
    total.full += part.full;
    total.onGpu += part.onGpu;
    total.onCpu += part.onCpu;
    total.fallbacks += part.fallbacks;
    total.copies += part.copies;
    total.errorGrowth = std::max(total.errorGrowth, part.errorGrowth);
    if (part.timeShare >= 0)
        total.timeShare = std::max(total.timeShare, 0.0F) + part.timeShare;
}

void addObservations(const Observations& observed, const Outline& outline, OutlineFacts& facts) {
    if (const Verdict* verdict = observed.verdict.get())
        for (const NodeId id : verdict->nodes.ids())
            if (verdict->nodes[id].isKnown())
                add(facts[outline.itemOf[id]], {.errorGrowth = verdict->nodes[id].growth});
    if (!observed.measurement)
        return;
    const IdVector<NodeId, double>& seconds = observed.measurement->seconds;
    const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    for (const NodeId id : seconds.ids())
        if (seconds[id] > 0)
            add(facts[outline.itemOf[id]], {.timeShare = static_cast<float>(seconds[id] / total)});
}

float peakOf(const Plan& plan, const RangeTable& ranges, ValueId id) {
    const Range* range = ranges.run ? ranges.find(id) : nullptr;
    if (!range)
        return 0;
    // A mask's huge negative numbers mean "never", and say nothing of how large the others are.
    constexpr float maskLevel = -1e30F;
    const NodeId producer = plan.model().values[id].producer;
    const bool isMasked =
        range->min < maskLevel || (producer != none<NodeId> && plan.risks.ofNode[producer].kind == RiskKind::Mask);
    return isMasked ? std::max(range->max, 0.0F) : range->peak();
}

float peakOfOutputs(const Plan& plan, const RangeTable& ranges, const Node& node) {
    float peak = 0;
    for (const ValueId output : present(node.outputs))
        peak = std::max(peak, peakOf(plan, ranges, output));
    return peak;
}

void addHandedOn(const Plan& plan, const RangeTable& ranges, const Outline& outline, OutlineFacts& facts) {
    for (const Flow& flow : outline.flows)
        if (const float peak = peakOf(plan, ranges, flow.value); peak > 0)
            for (ItemId item = flow.from; !outline.contains(item, flow.to); item = outline.items[item].parent)
                facts[item].handedOn = std::max(facts[item].handedOn, peak);
}

} // namespace

OutlineFacts gatherFacts(const Plan& plan, const RangeTable& ranges, const Fates& fates, const Placement& placement,
                         const Observations& observed, const Outline& outline) {
    OutlineFacts facts(outline.items.size());
    addObservations(observed, outline, facts);
    addHandedOn(plan, ranges, outline, facts);
    const NodeId firstNonFinite = observed.verdict ? observed.verdict->firstNonFiniteInOriginal : none<NodeId>;
    for (const Copy& copy : placement.copies)
        if (const NodeId reader = placement.graph.steps[copy.reader].source; reader != none<NodeId>)
            ++facts[outline.itemOf[reader]].copies;
    for (const NodeId id : plan.model().nodes.ids()) {
        const Node& node = plan.model().nodes[id];
        const NodePlan& decision = plan.nodes[id];
        const bool isShown = outline.items[outline.itemOf[id]].node == id;
        if (node.is("Constant") && !isShown) {
            ++facts[outline.itemOf[id]].nodes;
            continue;
        }
        const Site site = placement.sites[id];
        add(facts[outline.itemOf[id]], {.family = isShown ? infoOf(node).family : OpFamily::Other,
                                        .peak = isShown ? peakOfOutputs(plan, ranges, node) : 0,
                                        .nodes = 1,
                                        .kept = fates[id] == Fate::Kept ? 1U : 0U,
                                        .breaking = fates[id] == Fate::Breaks || id == firstNonFinite ? 1U : 0U,
                                        .half = decision.precision == Precision::Half ? 1U : 0U,
                                        .full = decision.precision == Precision::Full ? 1U : 0U,

                                        .onGpu = isOnGpu(site) ? 1U : 0U,
                                        .onCpu = isOnCpu(site) ? 1U : 0U,
                                        .fallbacks = missesGpu(site) ? 1U : 0U});
    }
    for (const ItemId id : outline.items.ids() | std::views::drop(1) | std::views::reverse) {
        const Item& item = outline.items[id];
        if (item.value != none<ValueId>)
            facts[id].peak = peakOf(plan, ranges, item.value);
        add(facts[item.parent], facts[id]);
    }
    for (ItemFacts& each : facts)
        each.shareOfLimit = each.peak / plan.half->limit;
    return facts;
}

} // namespace halfscope
