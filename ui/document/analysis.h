#pragma once

#include "core/convert/placed.h"
#include "core/explore/item_costs.h"
#include "core/explore/item_facts.h"

namespace halfscope::ui {

/// How the user has chosen to look at a model.
struct ViewOptions {
    OutlineOptions outline;
    bool placesPlan = true;  ///< If not, the placement is that of the source as it is.
    bool showsFused = false; ///< If so, the graph is that of the export.

    bool operator==(const ViewOptions&) const = default;
};

/// What runs have shown, each with the fingerprint of the model whose nodes it is about.
struct RunResults {
    std::string verifiedModel;
    std::shared_ptr<const Verdict> verdict;
    std::string measuredModel;
    MeasurementPtr measurement;
    std::string measuredBy;
};

using LazyWorkPtr = std::shared_ptr<const LazyWork>;

/// All that is derived from the model and the user's choices. Its parts always belong together.
struct Analysis {
    ViewOptions view;
    ConversionPtr conversion;
    LazyWorkPtr sourceWork;
    LazyWorkPtr resultWork;

    /// The model whose placement is judged, and what a real run of it showed.
    Placed placed;
    MeasurementPtr measurement;
    std::string measuredBy;

    /// The rest is about the nodes that are drawn.
    PlanPtr plan;
    RangesPtr ranges;
    OutlinePtr outline;
    PlacementPtr placement;
    Observations observed;
    std::shared_ptr<const Fates> fates;
    std::shared_ptr<const OutlineFacts> facts;
    std::shared_ptr<const IdVector<ItemId, bool>> isFused; ///< Null unless fusions are chosen.

    [[nodiscard]] const PlanPtr& sourcePlan() const { return conversion->sourcePlan; }
    [[nodiscard]] const PlanPtr& exportedPlan() const { return conversion->plan; }
    /// Whether the export keeps a drawn node in float32. A pass may have cured what the source alone would need.
    [[nodiscard]] bool isKept(NodeId drawn) const { return (*fates)[drawn] == Fate::Kept; }
    [[nodiscard]] const LazyWork& drawnWork() const { return view.showsFused ? *resultWork : *sourceWork; }
    [[nodiscard]] const LazyWork& placedWork() const { return placed.isPlanned ? *resultWork : *sourceWork; }

    [[nodiscard]] const StagePtr& drawnStage() const {
        return view.showsFused ? conversion->result : conversion->source;
    }
    /// The first call may take as long as inferring the model's shapes, so it is not for the UI thread.
    [[nodiscard]] Result<OutlineCosts> gatherCosts() const;

    /// The source's nodes that the drawn ones stand for.
    [[nodiscard]] std::vector<NodeId> sourceNodesOf(std::span<const NodeId> drawn) const;
    /// The drawn nodes that stand for those of the placed model.
    [[nodiscard]] std::vector<NodeId> drawnNodesOf(std::span<const NodeId> ofPlaced) const;
};

/// What has not changed is taken from `previous`.
Result<Analysis> analyse(const Source& source, const LazyWorkPtr& sourceWork, const Project& project,
                         const ViewOptions& view, const RunResults& runs, const Analysis& previous,
                         const JobContext& job);

} // namespace halfscope::ui
