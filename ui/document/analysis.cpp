#include "ui/document/analysis.h"

namespace halfscope::ui {
namespace {

Result<FusedPlan> fuse(const SubjectPtr& subject, const RangeTable& ranges, const PlanOptions& options,
                       const FusedPlan* previous, const JobContext& job) {
    const bool isSame = previous && previous->fused->source == subject &&
                        previous->plan->options.fusion == options.fusion &&
                        previous->plan->options.release == options.release;
    HS_ASSIGN(const FusedPtr fused,
              isSame ? previous->fused : fuseModel(subject, options.fusion, Release::named(options.release), job));
    return planFused(fused, ranges, options);
}

IdVector<ItemId, bool> findFusedItems(const FusedModel& fused, const Outline& outline, bool showsFused) {
    IdVector<ItemId, bool> isFused(outline.items.size());
    const auto mark = [&](NodeId node) {
        isFused[outline.itemOf[node]] =
            isFused[outline.itemOf[node]] || outline.items[outline.itemOf[node]].node == node;
    };
    for (const NodeId node : fused.origins.ids())
        if (showsFused && fused.origins[node].isNew)
            mark(node);
    for (const FusionMatch& match : fused.findings.matches)
        if (!showsFused && match.state == FusionMatch::State::Applied &&
            match.rule->stage != FusionRule::Stage::CleanUp)
            std::ranges::for_each(match.nodes, mark);
    return isFused;
}

} // namespace

Result<Analysis> completeAnalysis(Analysis start, const SubjectPtr& subject, const PlanOptions& options,
                                  const Analysis& previous, const JobContext& job) {
    Analysis analysis = std::move(start);
    analysis.showsFused = analysis.showsFused && !options.fusion.rules.empty();
    if (options.fusion.rules.empty()) {
        const bool isEdit = previous.plan && previous.plan->subject == subject && previous.ranges == analysis.ranges;
        HS_ASSIGN(analysis.plan, isEdit ? replan(*previous.plan, *analysis.ranges, options)
                                        : makePlan(subject, *analysis.ranges, options));
    } else {
        HS_ASSIGN(FusedPlan fusion, fuse(subject, *analysis.ranges, options, previous.fusion.get(), job));
        analysis.fusion = std::make_shared<FusedPlan>(std::move(fusion));
        analysis.plan = analysis.showsFused ? analysis.fusion->plan : analysis.fusion->sourcePlan;
    }
    const Plan& plan = *analysis.plan;
    if (analysis.showsFused) {
        analysis.ranges = analysis.fusion->ranges;
        analysis.work = std::make_shared<LazyWork>(plan.subject->model, analysis.ranges, DimSizes());
        analysis.observed = {};
    }
    const bool keepsOutline =
        previous.plan && previous.plan->subject == plan.subject && previous.outlineOptions == analysis.outlineOptions;
    analysis.outline =
        keepsOutline ? previous.outline : makeOutline(plan.model(), plan.subject->scopes, analysis.outlineOptions);
    analysis.placement = std::make_shared<Placement>(
        analysis.placesPlan ? predictPlacement(plan)
                            : predictPlacement(plan.model(), Release::named(options.release), plan.pins));
    analysis.facts = std::make_shared<OutlineFacts>(
        gatherFacts(plan, *analysis.ranges, *analysis.placement, analysis.observed, *analysis.outline));
    if (analysis.fusion)
        analysis.isFused = std::make_shared<IdVector<ItemId, bool>>(
            findFusedItems(*analysis.fusion->fused, *analysis.outline, analysis.showsFused));
    return analysis;
}

} // namespace halfscope::ui
