#include "core/convert/conversion.h"

#include "core/base/text.h"
#include "core/convert/inheritance.h"
#include "core/convert/payoff.h"
#include "core/ops/mask_floor.h"
#include "core/placement/reasons.h"
#include "core/rewrite/fusion/fuse.h"
#include "core/rewrite/rescale/rescale.h"

namespace halfscope {
namespace {

bool isToBeRescaled(const Project& project) {
    return project.fusion.rescales && project.options.format != Format::Bf16; // That has float32's range.
}

std::vector<Pass> passesOf(const Project& project) {
    std::vector<Pass> passes;
    FusionOptions fusion = project.fusion;
    if (project.options.format != Format::Fp32)
        fusion.maskFloor = maskFloorOf(halfFormatOf(project.options.format));
    if (!fusion.rules.empty())
        passes.push_back(fusionPass(fusion));
    if (isToBeRescaled(project)) // Last, since scaled constants would spoil a match.
        passes.emplace_back(rescale);
    return passes;
}

bool hasSamePasses(const Project& first, const Project& second) {
    return first.fusion == second.fusion && first.options.format == second.options.format &&
           first.options.threshold == second.options.threshold &&
           &first.options.namedTarget() == &second.options.namedTarget();
}

/// Taking back one match may bare another at the same place, so it goes round until all pay.
Result<StagePtr> rewrite(const Source& source, const StagePtr& start, Project project, const JobContext& job) {
    while (true) {
        HS_ASSIGN(StagePtr result, runPasses(start, passesOf(project), project.options.namedTarget(), job));
        HS_ASSIGN(std::set<std::string> unpaying, findUnpaying(source, *result, project.options));
        const std::size_t known = project.fusion.unpaying.size();
        project.fusion.unpaying.merge(unpaying);
        if (project.fusion.unpaying.size() == known)
            return result;
    }
}

} // namespace

Result<ConversionPtr> convert(const Source& source, const Project& project, const Conversion* previous,
                              const JobContext& job) {
    if (previous && previous->input() != source)
        previous = nullptr;
    const Subject& subject = *source.subject;
    const auto made = std::make_shared<Conversion>(project);
    made->source = previous ? previous->source : std::make_shared<Stage>(subject.model, source.ranges);
    if (previous && hasSamePasses(previous->project, project)) {
        made->result = previous->result;
    } else {
        HS_ASSIGN(made->result, rewrite(source, made->source, project, job));
    }

    PlanOptions forSource = project.options;
    if (made->isRewritten()) // A rule may then name what a pass makes.
        for (const Rule& idle : idleRulesOf(*subject.model, subject.scopes, forSource.blockList))
            forSource.blockList.erase(idle);
    HS_ASSIGN(made->sourcePlan, previous ? replan(*previous->sourcePlan, *source.ranges, forSource)
                                         : makePlan(source.subject, *source.ranges, forSource));
    made->plan = made->sourcePlan;
    if (made->isRewritten()) {
        const bool isKnown = previous && previous->result == made->result;
        const SubjectPtr rewritten = isKnown ? previous->plan->subject : std::make_shared<Subject>(made->result->model);
        HS_ASSIGN(made->plan, planRewritten(rewritten, *made->result, *made->sourcePlan, project.options));
    }
    made->placement = std::make_shared<Placement>(predictPlacement(*made->plan));
    return ConversionPtr(made);
}

bool Conversion::isIdle(const Pin& pin) const {
    const auto isIdleIn = [&](const Plan& each) {
        return std::ranges::any_of(each.pins.idleRules,
                                   [&](std::size_t rule) { return each.options.pins.rules[rule] == pin; });
    };
    return isIdleIn(*sourcePlan) && isIdleIn(*plan);
}

Conversion::Effect Conversion::effectOf(const FusionRule* rule) const {
    const Model& original = *source->model;
    IdVector<NodeId, bool> isMeant(original.nodes.size(), rule == nullptr);
    for (const FusionMatch& match : result->findings.matches)
        for (const NodeId node : match.nodes)
            isMeant[node] = isMeant[node] || match.rule == rule;
    Effect effect;
    for (const NodeId id : plan->nodes.ids()) {
        const bool isBlocked = plan->nodes[id].isBlocked();
        for (const NodeId member : result->fromSource.originOf(id).members)
            if (const NodePlan& before = sourcePlan->nodes[member];
                std::exchange(isMeant[member], false) && !original.nodes[member].is("Constant") &&
                before.precision != Precision::Other && before.isBlocked() != isBlocked)
                ++(isBlocked ? effect.blocked : effect.freed);
    }
    return effect;
}

std::vector<std::string> Conversion::sourceIdsOf(std::span<const NodeId> nodes) const {
    std::vector<std::string> ids;
    for (const NodeId node : result->fromSource.membersOf(nodes))
        ids.push_back(source->model->nodes[node].id);
    return ids;
}

BlockList Conversion::blockListOf(const Plan& variant) const {
    std::vector<NodeId> blocked;
    for (const NodeId node : variant.nodes.ids()) {
        // A rule for the owner of a body would reach further than its risk does.
        const bool fitsRule = variant.nodes[node].cause == Cause::Rule || variant.model().nodes[node].bodies.empty();
        if (variant.nodes[node].isBlocked() && fitsRule)
            blocked.push_back(node);
    }
    BlockList list = sourcePlan->options.blockList;
    for (const NodeId node : result->fromSource.membersOf(blocked))
        if (sourcePlan->rules.choiceOf(node) != Choice::Block)
            list[{RuleKind::Node, source->model->nodes[node].id}] = Choice::Block;
    return list;
}

std::string describe(const Conversion::Effect& effect, std::string_view cause) {
    std::vector<std::string> parts;
    if (effect.freed > 0)
        parts.push_back(formatted("frees {} from float32", countOf(effect.freed, "node")));
    if (effect.blocked > 0)
        parts.push_back(
            formatted("holds {} more in float32, as a kernel has one precision and may keep its sums in half",
                      countOf(effect.blocked, "node")));
    return parts.empty() ? "" : formatted("{} {}", cause, join(parts, ", and "));
}

std::vector<std::string> rewriteWarnings(const Conversion& conversion) {
    const Plan& plan = *conversion.plan;
    const Target& target = *plan.target;
    // Where the target has kernels, each patch was checked for them, and only the opset can cost other nodes theirs.
    const bool isRaised = plan.support->opset() != conversion.sourcePlan->support->opset();
    if (!conversion.isRewritten() || (target.kernels && !(target.isGpu() && isRaised)))
        return {};
    const auto more = std::ranges::count_if(conversion.placement->sites, isFallback) -
                      std::ranges::count_if(predictPlacement(*conversion.sourcePlan).sites, isFallback);
    if (more <= 0)
        return {};
    return {formatted("on {}, {} more would fall back to the CPU after these fusions, at opset {}", target.gpu().title,
                      countOf(more, "node"), plan.support->opset())};
}

std::vector<std::string> runtimeWarnings(const Conversion& conversion) {
    const Target& target = *conversion.plan->target;
    const RuntimeGraph& graph = conversion.placement->graph;
    std::vector<std::string> warnings = placementWarnings(*conversion.result->model, *conversion.placement);
    if (target.isGpu())
        return warnings;
    std::vector<std::string> ops;
    for (const RuntimeGraph::Step& step : graph.steps)
        if (step.schema && !isDefinedByFunction(step.schema) && !target.runs(graph.signatureOf(step)))
            ops.push_back(printable(step.node->op));
    sortUnique(ops);
    if (!ops.empty())
        warnings.push_back(formatted("ONNX Runtime {} has no {} kernel for {} in the planned types",
                                     target.release.name, target.title, join(ops, ", ")));
    return warnings;
}

} // namespace halfscope
