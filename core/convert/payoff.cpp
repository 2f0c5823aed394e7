#include "core/convert/payoff.h"

#include "core/base/text.h"
#include "core/convert/inheritance.h"
#include "core/cost/estimate.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// The applied matches that can be taken back, by the id of the source's node where they end.
using Candidates = std::map<std::string, const FusionMatch*>;

Candidates candidatesIn(const Stage& stage) {
    Candidates candidates;
    for (const FusionMatch& match : stage.findings.matches)
        if (!match.rule->whyUnpaying.empty() && match.state == FusionMatch::State::Applied && !match.op.empty())
            candidates[match.id.substr(match.rule->name.size() + 1)] = &match;
    return candidates;
}

const FusionMatch* matchBehind(const Candidates& candidates, const Model& source, const Stage& stage, NodeId id) {
    const auto found = candidates.find(source.nodes[stage.fromSource.originOf(id).anchor].id);
    return found != candidates.end() && found->second->op == stage.model->nodes[id].op ? found->second : nullptr;
}

/// Nodes that hand each other images with the channels last.
struct Island {
    std::vector<NodeId> convolutions;
    std::size_t transposes = 0;
    bool hasGroupNorm = false;
};

Island islandAround(const Stage& stage, NodeId start, IdVector<NodeId, bool>& isSeen) {
    const Model& model = *stage.model;
    Island island;
    std::set<NodeId> shore;
    isSeen[start] = true;
    for (std::vector<NodeId> open{start}; !open.empty();) {
        const Node& node = model.nodes[open.back()];
        if (node.op == "NhwcConv")
            island.convolutions.push_back(open.back());
        island.hasGroupNorm = island.hasGroupNorm || node.op.ends_with("GroupNorm");
        open.pop_back();
        const auto visit = [&](NodeId next) {
            if (next == none<NodeId> || readsOnlyShape(model.nodes[next]))
                return;
            if (model.nodes[next].is("Transpose"))
                shore.insert(next);
            else if (!std::exchange(isSeen[next], true))
                open.push_back(next);
        };
        for (const ValueId id : valuesAround(node)) {
            const Value& value = model.values[id];
            if (value.constant || !value.type.shape || value.type.shape->size() != 4)
                continue;
            visit(value.producer);
            for (const Use& use : value.uses)
                visit(use.node);
        }
    }
    island.transposes = shore.size();
    return island;
}

/// With the channels first, cuDNN turns each Conv's input and result itself, and does that faster than a Transpose.
void findCostlyIslands(const Candidates& candidates, const Model& source, const Stage& stage,
                       std::set<std::string>& unpaying) {
    IdVector<NodeId, bool> isSeen(stage.model->nodes.size());
    for (const NodeId id : stage.model->nodes.ids()) {
        if (stage.model->nodes[id].op != "NhwcConv" || isSeen[id])
            continue;
        const Island island = islandAround(stage, id, isSeen);
        if (island.hasGroupNorm || island.transposes <= island.convolutions.size())
            continue;
        for (const NodeId convolution : island.convolutions)
            if (const FusionMatch* match = matchBehind(candidates, source, stage, convolution))
                unpaying.insert(match->id);
    }
}

std::string causeOfSlowness(const Plan& plan, const Placement& placement, const Placement& inFloat32,
                            const Pricing& pricing) {
    if (const auto more =
            std::ranges::count_if(placement.sites, isFallback) - std::ranges::count_if(inFloat32.sites, isFallback);
        more > 0)
        return formatted("{} more would fall back to the CPU, which the place command explains", countOf(more, "node"));
    struct Casts {
        std::size_t count = 0;
        double seconds = 0;
    };
    Casts atEnds;
    Casts inside;
    const RuntimeGraph& graph = placement.graph;
    for (StepIndex index = 0; index < graph.steps.size(); ++index) {
        const RuntimeGraph::Step& step = graph.steps[index];
        if (step.source != none<NodeId>)
            continue;
        const bool isAtEnd = graph.tensors[step.inputs.front()].inputOf != none<GraphId> ||
                             graph.tensors[step.outputs.front()].isGraphOutput;
        Casts& casts = isAtEnd ? atEnds : inside;
        ++casts.count;
        casts.seconds += pricing.secondsOn(Device::Gpu, index);
    }
    if (atEnds.seconds > inside.seconds)
        return formatted("it takes {} to keep the inputs and outputs in float32, which --io convert would save",
                         countOf(atEnds.count, "Cast"));
    return formatted("it takes {} around the {} in float32, of which --fuse all and --rescale may free some",
                     countOf(inside.count, "Cast"), countOf(plan.totals.fullNodes, "node"));
}

} // namespace

Result<std::set<std::string>> findUnpaying(const Source& source, const Stage& stage, const PlanOptions& options) {
    const Candidates candidates = candidatesIn(stage);
    const Model& original = *source.subject->model;
    std::set<std::string> unpaying;
    findCostlyIslands(candidates, original, stage, unpaying);

    const auto mayForceFloat32 = [&](const FusionMatch* match) {
        return match->op.ends_with("Attention") ||
               (match->op.starts_with("Skip") && options.namedTarget().sumsSkipNormsInHalf);
    };
    if (options.format == Format::Fp32 || std::ranges::none_of(std::views::values(candidates), mayForceFloat32))
        return unpaying;
    const PlanOptions plain{
        .threshold = options.threshold, .format = options.format, .target = options.target, .release = options.release};
    HS_ASSIGN(const PlanPtr before, makePlan(source.subject, *source.ranges, plain));
    HS_ASSIGN(const PlanPtr after, planRewritten(std::make_shared<Subject>(stage.model), stage, *before, plain));
    for (const NodeId id : after->nodes.ids()) {
        const FusionMatch* match = matchBehind(candidates, original, stage, id);
        if (!match || !mayForceFloat32(match) || !after->nodes[id].isBlocked())
            continue;
        // A norm whose tensors overflow stays float32 in any form.
        const RiskKind kind = after->risks.ofNode[id].kind;
        if (has(stage.model->nodes[id], Trait::Attends) || kind == RiskKind::KernelSum ||
            !after->risks.ofNode[id].blocks)
            unpaying.insert(match->id);
    }
    return unpaying;
}

std::vector<std::string> speedWarnings(const Plan& plan, const Placement& placement, const Work& work) {
    // A few launches more are not worth a word.
    constexpr double leastLoss = 50e-6;
    if (!plan.target->isGpu() || plan.options.format == Format::Fp32)
        return {};
    const Machine machine;
    const Placement inFloat32 = predictPlacementAsItIs(plan);
    const Pricing pricing(placement, work, machine);
    const double planned = pricing.totalSeconds();
    const double full = Pricing(inFloat32, work, machine).totalSeconds();
    if (planned - full < leastLoss)
        return {};
    return {formatted("this plan is estimated to run slower than float32, in {} against {}: {}", formatSeconds(planned),
                      formatSeconds(full), causeOfSlowness(plan, placement, inFloat32, pricing))};
}

std::vector<std::string> speedWarnings(const Plan& plan, const RangeTable& ranges) {
    const Result<WorkPtr> work = countWork(plan.model(), ranges, {});
    return work ? speedWarnings(plan, predictPlacement(plan), **work) : std::vector<std::string>();
}

} // namespace halfscope
