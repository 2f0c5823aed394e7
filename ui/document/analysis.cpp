#include "ui/document/analysis.h"

#include <future>

namespace halfscope::ui {
namespace {

IdVector<ItemId, bool> findFusedItems(const Stage& result, const Outline& outline, bool showsFused) {
    IdVector<ItemId, bool> isFused(outline.items.size());
    const auto mark = [&](NodeId node) {
        if (outline.items[outline.itemOf[node]].node == node)
            isFused[outline.itemOf[node]] = true;
    };
    if (showsFused) {
        for (const NodeId node : result.model->nodes.ids())
            if (result.fromSource.originOf(node).isNew)
                mark(node);
        return isFused;
    }
    for (const FusionMatch& match : result.findings.matches)
        if (match.state == FusionMatch::State::Applied && match.rule->phase != FusionRule::Phase::CleanUp)
            std::ranges::for_each(match.nodes, mark);
    return isFused;
}

LazyWorkPtr workOfResult(const Analysis& analysis, const Analysis& previous) {
    const StagePtr& result = analysis.conversion->result;
    if (!analysis.conversion->isRewritten())
        return analysis.sourceWork;
    if (previous.conversion && previous.conversion->result == result)
        return previous.resultWork;
    return std::make_shared<LazyWork>(result->model, result->ranges, DimSizes());
}

/// Where the export is placed and the source is drawn, what is known of the one is told of the other's nodes.
void addPlacement(Analysis& analysis, const RunResults& runs) {
    const Conversion& conversion = *analysis.conversion;
    analysis.placed = placedOf(conversion, analysis.view.placesPlan || analysis.view.showsFused);
    analysis.placement = analysis.placed.placement;
    analysis.measuredBy = runs.measuredBy;
    if (runs.measuredModel == analysis.placed.model().fingerprint)
        analysis.measurement = runs.measurement;
    if (runs.measuredModel == analysis.plan->model().fingerprint)
        analysis.observed.measurement = runs.measurement;
    if (analysis.placed.plan == analysis.plan)
        return;
    analysis.placement = std::make_shared<Placement>(placementOfSourceNodes(conversion));
    if (analysis.measurement)
        analysis.observed.measurement =
            std::make_shared<Measurement>(measurementOfSourceNodes(conversion, *analysis.measurement));
}

} // namespace

Result<OutlineCosts> Analysis::gatherCosts() const {
    HS_ASSIGN(const WorkPtr ofDrawn, drawnWork().get());
    HS_ASSIGN(const WorkPtr ofResult, resultWork->get());
    return halfscope::gatherCosts(*conversion, *drawnStage(), *outline, *ofDrawn, *ofResult);
}

std::vector<NodeId> Analysis::sourceNodesOf(std::span<const NodeId> drawn) const {
    return view.showsFused ? conversion->result->fromSource.membersOf(drawn) : std::vector(drawn.begin(), drawn.end());
}

std::vector<NodeId> Analysis::drawnNodesOf(std::span<const NodeId> ofPlaced) const {
    std::vector<NodeId> nodes(ofPlaced.begin(), ofPlaced.end());
    if (placed.plan != plan)
        for (NodeId& node : nodes)
            node = conversion->result->fromSource.originOf(node).anchor;
    return nodes;
}

Result<Analysis> analyse(const Source& source, const LazyWorkPtr& sourceWork, const Project& project,
                         const ViewOptions& view, const RunResults& runs, const Analysis& previous,
                         const JobContext& job) {
    Analysis analysis{.view = view};
    analysis.sourceWork = sourceWork;
    // The first outline does not depend on the plan, so both are made at once.
    std::future<OutlinePtr> firstOutline;
    if (!previous.plan && !view.showsFused)
        firstOutline =
            std::async([&] { return makeOutline(*source.subject->model, source.subject->scopes, view.outline); });
    HS_ASSIGN(analysis.conversion, convert(source, project, previous.conversion.get(), job));
    const Conversion& conversion = *analysis.conversion;
    const bool showsFused = analysis.view.showsFused = view.showsFused && conversion.isRewritten();
    analysis.plan = showsFused ? conversion.plan : conversion.sourcePlan;
    analysis.ranges = (showsFused ? conversion.result : conversion.source)->ranges;
    const Plan& plan = *analysis.plan;
    analysis.resultWork = workOfResult(analysis, previous);
    addPlacement(analysis, runs);
    if (runs.verifiedModel == plan.model().fingerprint)
        analysis.observed.verdict = runs.verdict;

    const bool keepsOutline =
        previous.plan && previous.plan->subject == plan.subject && previous.view.outline == view.outline;
    if (firstOutline.valid())
        analysis.outline = firstOutline.get();
    else
        analysis.outline =
            keepsOutline ? previous.outline : makeOutline(plan.model(), plan.subject->scopes, view.outline);
    analysis.fates = std::make_shared<Fates>(showsFused ? fatesOfResult(conversion) : fatesOfSource(conversion));
    analysis.facts = std::make_shared<OutlineFacts>(gatherFacts(
        plan, *analysis.ranges, *analysis.fates, *analysis.placement, analysis.observed, *analysis.outline));
    if (conversion.isRewritten())
        analysis.isFused =
            std::make_shared<IdVector<ItemId, bool>>(findFusedItems(*conversion.result, *analysis.outline, showsFused));
    return analysis;
}

} // namespace halfscope::ui
