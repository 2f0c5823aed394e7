#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/precision/plan_stages.h"

#include <set>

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
            totals.weightBytes += value.made == plan.inSource(id) ? bytes : bytes / 2;
            totals.weightBytes += value.otherIsCopy && value.otherIn != none<GraphId> ? bytes / 2 : 0;
        }
    }
    totals.casts += totals.addedCasts;
    return totals;
}

void warnOfUnknownRanges(Plan& plan, const RangeTable& ranges) {
    if (!ranges.run) {
        if (plan.totals.halfNodes > 0 && plan.options.format == Format::Fp16)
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
            formatted("the profile has no range for {} that the export narrows, which were empty or never ran",
                      countOf(unseen, "tensor")));
}

void warnOfInterface(Plan& plan, const RangeTable& ranges) {
    const Model& model = plan.model();
    std::uint64_t overridableBytes = 0;
    for (const auto* ends : {&model.graphs[mainGraph].inputs, &model.graphs[mainGraph].outputs}) {
        for (const ValueId id : *ends) {
            const Value& value = model.values[id];
            const Range* range = ranges.find(id);
            if (value.constant && value.isGraphInput && plan.values[id].hasCast() &&
                plan.values[id].made == Precision::Full)
                overridableBytes += byteSizeOf(*value.constant);
            if (!value.constant && plan.atBoundary(mainGraph, id) < plan.inSource(id) && range &&
                range->peak() > plan.options.threshold)
                plan.warnings.push_back(formatted("'{}' reaches {}, yet becomes {}; keep it float32", value.id,
                                                  formatNumber(range->peak()), plan.half->name));
            if (!plan.needsFullEnd(id))
                continue;
            if (plan.atBoundary(mainGraph, id) == Precision::Half)
                plan.warnings.push_back(formatted("'{}' needs more precision than {} has, yet is converted as asked",
                                                  value.id, plan.half->name));
            else if (plan.options.convertsInterface && !plan.options.convertsEnd.contains(value.id))
                plan.warnings.push_back(formatted("'{}' stays float32, since it needs more precision than {} has",
                                                  value.id, plan.half->name));
        }
    }
    if (overridableBytes > 0)
        plan.warnings.push_back(
            formatted("{} of weights are also inputs, so they stay float32 unless inputs are converted",
                      formatBytes(overridableBytes)));
}

void warnOfRuntime(Plan& plan) {
    const Model& model = plan.model();
    const auto tell = [&](Cause cause, Support support, const std::string& why) {
        std::set<std::string> ops;
        std::size_t count = 0;
        for (const NodeId id : model.nodes.ids()) {
            if (plan.nodes[id].cause == cause && plan.support->of(id) == support) {
                ops.insert(printable(model.nodes[id].op));
                ++count;
            }
        }
        if (count > 0)
            plan.warnings.push_back(formatted("float32 is kept for {} ({}): {}", countOf(count, "node"),
                                              join(std::vector(ops.begin(), ops.end()), ", "), why));
    };
    tell(Cause::Kernel, Support::Convertible,
         formatted("ONNX Runtime {} has no {} {} kernel for them", plan.target->release.name, plan.half->name,
                   plan.target->title));
    if (const std::string& obstacle = plan.support->obstacle(); !obstacle.empty())
        tell(Cause::Schema, Support::Forbidden,
             formatted("they do not take {} at opset {}, and {}", plan.half->name, plan.support->opset(), obstacle));
    if (plan.support->opset() != opsetOf(model))
        plan.warnings.push_back(formatted("the opset is raised from {} to {}, where more operators take {}",
                                          opsetOf(model), plan.support->opset(), plan.half->name));
}

} // namespace

void summarize(Plan& plan, const RangeTable& ranges) {
    plan.totals = addUp(plan);
    if (plan.options.format != Format::Fp32) {
        warnOfUnknownRanges(plan, ranges);
        warnOfInterface(plan, ranges);
        warnOfRuntime(plan);
    }
    const auto allowed = std::ranges::count_if(plan.model().nodes.ids(), [&](NodeId node) {
        return plan.nodes[node] == NodePlan{Precision::Half, Cause::Rule} && plan.risks.ofNode[node].blocks;
    });
    if (allowed > 0)
        plan.warnings.push_back(formatted("the block list allows {} at risk", countOf(allowed, "node")));
}

} // namespace halfscope
