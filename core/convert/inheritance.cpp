#include "core/convert/inheritance.h"

#include "core/ops/mask_floor.h"

namespace halfscope {
namespace {

struct MemberChoice {
    Choice choice;
    NodeId member;
};

std::optional<MemberChoice> choiceOfMembers(const Plan& source, const Stage& stage, NodeId id) {
    const Node& node = stage.model->nodes[id];
    const Lineage& lineage = stage.fromSource;
    const bool isMaskSafe =
        takesPadding(node) || hasBoundedMask(*stage.model, *stage.ranges, node, *source.risks.format);
    const Lineage::Origin origin = lineage.originOf(id);
    // What overflowed before may fit now. The rewritten model's own risks tell.
    const bool isScaled =
        std::ranges::any_of(valuesAround(node), [&](ValueId value) { return lineage.exponentOf(value) != 0; });
    const bool sumsInHalf = origin.sumsInHalf && (!has(node, Trait::SkipNorm) || source.target->sumsSkipNormsInHalf);
    std::optional<MemberChoice> allowed;
    bool hasOpenRisk = false;
    for (const NodeId member : origin.members) {
        if (source.model().nodes[member].is("Constant") || source.nodes[member].precision == Precision::Other)
            continue;
        const std::optional<Choice> choice = source.rules.choiceOf(member);
        const Risk& risk = source.risks.ofNode[member];
        // What a later node asks for is found again in the rewritten model. What a member asks for is hidden there.
        const bool isCoarseInside =
            risk.kind == RiskKind::ExactValue && std::ranges::count(origin.members, risk.asker) > 0;
        const bool isFromMask = risk.kind == RiskKind::Mask || risk.kind == RiskKind::NotFinite;
        const bool isCured = (isMaskSafe && isFromMask) || (isScaled && risk.kind != RiskKind::NotFinite);
        const bool isTooLarge = risk.kind >= RiskKind::Mask && !isCured;
        const bool failsInside = origin.isNew && sumsInHalf && risk.blocks && (isTooLarge || isCoarseInside);
        if (choice == Choice::Allow)
            allowed = {Choice::Allow, member};
        else if (choice == Choice::Block || failsInside || source.subject->wasBlocked[member])
            return MemberChoice{Choice::Block, member};
        else if (risk.blocks)
            hasOpenRisk = true;
    }
    // Allowing one member says nothing of another's risk.
    return hasOpenRisk ? std::nullopt : allowed;
}

Inherited inheritFrom(const Plan& source, const MemberChoice& found) {
    const NodeId member = found.member;
    return {.choice = found.choice,
            .kind = source.nodes[member].cause == Cause::Risk ? source.risks.ofNode[member].kind : RiskKind::None,
            .reason = formatted("it stands for {}: {}", source.model().nodes[member].id, explain(source, member))};
}

} // namespace

Result<PlanPtr> planRewritten(const SubjectPtr& subject, const Stage& stage, const Plan& sourcePlan,
                              PlanOptions options) {
    const Model& model = *subject->model;
    const BlockList& sourceRules = sourcePlan.options.blockList;
    for (const Rule& idle : idleRulesOf(model, subject->scopes, options.blockList))
        if (sourceRules.contains(idle))
            options.blockList.erase(idle);
    HS_ASSIGN(const ResolvedRules own, resolveRules(model, subject->scopes, options.blockList));
    HS_ASSIGN(const ResolvedPins pinned, resolvePins(model, subject->scopes, options.pins));
    Inheritance inheritance;
    std::vector<Pin> pins;
    for (const NodeId id : model.nodes.ids()) {
        const Lineage::Origin origin = stage.fromSource.originOf(id);
        const bool isNamedItself = own.ruleOf(id) && !sourceRules.contains(*own.ruleOf(id));
        const std::optional<MemberChoice> found = choiceOfMembers(sourcePlan, stage, id);
        if (found && found->choice != own.choiceOf(id) && !isNamedItself)
            inheritance[id] = inheritFrom(sourcePlan, *found);
        const auto isPinned = [&](NodeId member) { return sourcePlan.pins.deviceOf(member) == Device::Cpu; };
        if (pinned.deviceOf(id) == Device::Automatic && std::ranges::any_of(origin.members, isPinned))
            pins.push_back(pinFor({RuleKind::Node, model.nodes[id].id}, Device::Cpu));
    }
    options.pins = withPins(std::move(options.pins), pins);
    return makePlan(subject, *stage.ranges, options, inheritance);
}

} // namespace halfscope
