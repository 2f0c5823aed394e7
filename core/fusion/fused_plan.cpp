#include "core/fusion/fused_plan.h"

#include "core/base/text.h"
#include "core/placement/placement.h"
#include "core/precision/skip_norms.h"

namespace halfscope {
namespace {

RangeTable carryRanges(const FusedModel& fused, const RangeTable& source) {
    const Model& model = *fused.subject->model;
    RangeTable table = constantRanges(model);
    table.run = source.run;
    for (const ValueId id : model.values.ids()) {
        const std::vector<ValueId>& sources = fused.valueSources[id];
        if (table.tensors[id] || sources.empty() ||
            !std::ranges::all_of(sources, [&](ValueId each) { return source.find(each) != nullptr; }))
            continue;
        TensorProfile merged;
        for (const ValueId each : sources)
            merged.merge(source.tensors[each].value_or(TensorProfile()));
        if (fused.source->model->values[sources.front()].name != model.values[id].name) // Its layout differs.
            merged.shapes.clear();
        table.tensors[id] = std::move(merged);
    }
    return table;
}

/// With the member that it comes from.
std::optional<std::pair<Choice, NodeId>> inheritedChoice(const Plan& source, const Node& node,
                                                         const FusedModel::Origin& origin) {
    const bool sumsInHalf = origin.sumsInHalf && (!isSkipNorm(node) || sumsSkipNormsInHalf(source.options.release));
    std::optional<std::pair<Choice, NodeId>> inherited;
    bool hasOpenRisk = false;
    for (const NodeId member : origin.members) {
        const std::optional<Choice> choice = source.rules.choiceOf(member);
        const Risk& risk = source.risks.ofNode[member];
        const bool overflowsInside = origin.isNew && sumsInHalf && risk.blocks && risk.kind >= RiskKind::Mask;
        if (source.model().nodes[member].is("Constant") || source.nodes[member].precision == Precision::Other)
            continue;
        if (choice == Choice::Block || (!choice && (overflowsInside || source.subject->wasBlocked[member])))
            return std::pair(Choice::Block, member);
        inherited = choice ? std::pair(*choice, member) : inherited;
        hasOpenRisk = hasOpenRisk || (!choice && risk.blocks);
    }
    // Allowing one member says nothing of another's risk.
    return hasOpenRisk ? std::nullopt : inherited;
}

Result<> inheritRules(const FusedModel& fused, const Plan& source, PlanOptions& options) {
    const Model& model = *fused.subject->model;
    std::erase_if(options.blockList, [&](const auto& entry) {
        return source.options.blockList.contains(entry.first) &&
               !matchesAnything(model, fused.subject->scopes, entry.first);
    });
    HS_ASSIGN(const ResolvedRules own, resolveRules(model, fused.subject->scopes, options.blockList));
    HS_ASSIGN(const ResolvedPins pinned, resolvePins(model, fused.subject->scopes, options.pins));
    std::vector<Pin> pins;
    for (const NodeId id : model.nodes.ids()) {
        const FusedModel::Origin& origin = fused.origins[id];
        const Rule rule{Target::Node, model.nodes[id].id};
        const bool isNamedItself = own.ruleOf(id) && !source.options.blockList.contains(*own.ruleOf(id));
        if (const auto found = inheritedChoice(source, model.nodes[id], origin);
            found && found->first != own.choiceOf(id) && !isNamedItself) {
            const auto [choice, member] = *found;
            const bool isRisk = source.nodes[member].cause == Cause::Risk;
            options.blockList[rule] = choice;
            options.inherited[rule.name] = {
                std::string(isRisk ? keyOf(source.risks.ofNode[member].kind) : ""),
                formatted("it stands for {}: {}", source.model().nodes[member].id, explain(source, member))};
        }
        const auto isOnCpu = [&](NodeId member) { return source.pins.deviceOf(member) == Device::Cpu; };
        if (pinned.deviceOf(id) == Device::Automatic && std::ranges::any_of(origin.members, isOnCpu))
            pins.push_back(pinFor(rule, Device::Cpu));
    }
    options.pins = withPins(options.pins, pins);
    return {};
}

} // namespace

Result<FusedPlan> planFused(const FusedPtr& fused, const RangeTable& sourceRanges, const PlanOptions& options) {
    const Subject& source = *fused->source;
    PlanOptions forSource = options;
    std::erase_if(forSource.blockList,
                  [&](const auto& entry) { return !matchesAnything(*source.model, source.scopes, entry.first); });
    FusedPlan result{.fused = fused, .ranges = std::make_shared<RangeTable>(carryRanges(*fused, sourceRanges))};
    HS_ASSIGN(result.sourcePlan, makePlan(fused->source, sourceRanges, forSource));
    PlanOptions forFused = options;
    HS_TRY(inheritRules(*fused, *result.sourcePlan, forFused));
    HS_ASSIGN(result.plan, makePlan(fused->subject, *result.ranges, forFused));
    return result;
}

FusedPlan::Effect FusedPlan::effectOf(const FusionRule* rule) const {
    const Model& source = sourcePlan->model();
    IdVector<NodeId, bool> isMeant(source.nodes.size(), rule == nullptr);
    for (const FusionMatch& match : fused->findings.matches)
        for (const NodeId node : match.nodes)
            isMeant[node] = isMeant[node] || match.rule == rule;
    Effect effect;
    for (const NodeId id : fused->origins.ids()) {
        const bool isBlocked = plan->nodes[id].isBlocked();
        for (const NodeId member : fused->origins[id].members)
            if (const NodePlan& before = sourcePlan->nodes[member];
                std::exchange(isMeant[member], false) && !source.nodes[member].is("Constant") &&
                before.precision != Precision::Other && before.isBlocked() != isBlocked)
                ++(isBlocked ? effect.blocked : effect.freed);
    }
    return effect;
}

std::vector<NodeId> FusedPlan::membersOf(std::span<const NodeId> nodes) const {
    std::set<NodeId> members;
    for (const NodeId node : nodes)
        members.insert(fused->origins[node].members.begin(), fused->origins[node].members.end());
    return {members.begin(), members.end()};
}

std::string describe(const FusedPlan::Effect& effect) {
    std::vector<std::string> parts;
    if (effect.freed > 0)
        parts.push_back(formatted("frees {} from float32", countOf(effect.freed, "node")));
    if (effect.blocked > 0)
        parts.push_back(
            formatted("holds {} more in float32, as a kernel has one precision and may keep its sums in half",
                      countOf(effect.blocked, "node")));
    return parts.empty() ? "" : "fusing " + join(parts, ", and ");
}

std::vector<std::string> fusionWarnings(const FusedPlan& planned) {
    // Each patch was checked for kernels, so only the opset can change what is known of the other nodes.
    const FusionOptions& options = planned.plan->options.fusion;
    if (options.target == FusionTarget::Cpu || (options.target == FusionTarget::Cuda &&
                                                planned.plan->support->opset() == planned.sourcePlan->support->opset()))
        return {};
    const auto fallbacks = [](const Plan& plan) {
        return std::ranges::count_if(predictPlacement(plan).sites, isFallback);
    };
    const auto more = fallbacks(*planned.plan) - fallbacks(*planned.sourcePlan);
    if (more <= 0)
        return {};
    return {formatted("on CUDA, {} more would fall back to the CPU after these fusions, at opset {}",
                      countOf(more, "node"), planned.plan->support->opset())};
}

} // namespace halfscope
