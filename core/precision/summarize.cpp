#include "core/base/text.h"
#include "core/model/protos.h"
#include "core/precision/plan_stages.h"
#include "core/reader/model_file.h"

namespace halfscope {
namespace {

PlanTotals addUp(const Plan& plan) {
    const Model& model = plan.model();
    PlanTotals totals;
    for (const NodeId id : model.nodes.ids()) {
        const NodePlan& node = plan.nodes[id];
        totals.removedCasts += node.isRemoved() ? 1 : 0;
        totals.casts += model.nodes[id].is("Cast") && !node.isRemoved() ? 1 : 0;
        if (model.nodes[id].is("Constant"))
            continue;
        totals.halfNodes += node.precision == Precision::Half ? 1 : 0;
        totals.fullNodes += node.precision == Precision::Full ? 1 : 0;
        totals.blockedNodes += node.isBlocked() ? 1 : 0;
    }
    for (const ValueId id : model.values.ids()) {
        const ValuePlan& value = plan.values[id];
        totals.addedCasts += value.hasCast() ? 1 : 0;
        if (const onnx::TensorProto* constant = model.values[id].constant) {
            const std::uint64_t bytes = byteSizeOf(*constant);
            totals.weightBytes += value.made == precisionOf(model.values[id]) ? bytes : bytes / 2;
            totals.weightBytes += value.otherIsCopy && value.otherIn != none<GraphId> ? bytes / 2 : 0;
        }
    }
    totals.casts += totals.addedCasts;
    return totals;
}

void warnOfUnknownRanges(Plan& plan, const RangeTable& ranges) {
    if (!ranges.run) {
        if (plan.totals.halfNodes > 0)
            plan.warnings.emplace_back(
                "with no profile, it is unknown whether activations overflow; profile the model to find out");
        return;
    }
    if (ranges.run->hasRandomInputs)
        plan.warnings.emplace_back("the profile used random inputs, which understate real ranges");
    const Model& model = plan.model();
    const auto unseen = std::ranges::count_if(model.values.ids(), [&](ValueId id) {
        const Range* range = ranges.find(id);
        const Value& value = model.values[id];
        return value.type.isTensorOf(ElementType::Float32) && !value.constant &&
               plan.values[id].made == Precision::Half &&
               (!range || (range->count == 0 && value.type.elementCount() != 0));
    });
    if (unseen > 0)
        plan.warnings.push_back(
            std::format("the profile has no range for {} that the export narrows, which were empty or never ran",
                        countOf(unseen, "tensor")));
}

void warnOfInterface(Plan& plan, const RangeTable& ranges) {
    const Model& model = plan.model();
    std::uint64_t overridableBytes = 0;
    for (const auto* ends : {&model.graphs[mainGraph].inputs, &model.graphs[mainGraph].outputs}) {
        for (const ValueId id : *ends) {
            const Value& value = model.values[id];
            const Range* range = ranges.find(id);
            if (value.constant && value.isGraphInput && plan.values[id].hasCast() && !plan.options.convertsInterface)
                overridableBytes += byteSizeOf(*value.constant);
            if (!value.constant && plan.atBoundary(mainGraph, id) != precisionOf(value) && range &&
                range->peak() > plan.options.threshold)
                plan.warnings.push_back(
                    std::format("'{}' reaches {}, yet becomes float16; keep inputs and outputs float32", value.id,
                                formatNumber(range->peak())));
        }
    }
    if (overridableBytes > 0)
        plan.warnings.push_back(
            std::format("{} of weights are also inputs, so they stay float32 unless inputs are converted",
                        formatBytes(overridableBytes)));
}

} // namespace

void summarize(Plan& plan, const RangeTable& ranges) {
    plan.totals = addUp(plan);
    warnOfUnknownRanges(plan, ranges);
    warnOfInterface(plan, ranges);
    const auto allowed = std::ranges::count_if(plan.model().nodes.ids(), [&](NodeId node) {
        return plan.nodes[node] == NodePlan{Precision::Half, Cause::Rule} && plan.risks.ofNode[node].blocks;
    });
    if (allowed > 0)
        plan.warnings.push_back(std::format("the block list allows {} at risk", countOf(allowed, "node")));
}

} // namespace halfscope
