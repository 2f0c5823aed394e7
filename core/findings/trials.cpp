#include "core/cost/estimate.h"
#include "core/findings/finders.h"

namespace halfscope {
namespace {

std::optional<double> secondsOf(const Conversion& conversion) {
    if (!conversion.plan->target->isGpu() || !conversion.result->ranges->run)
        return {};
    const Result<WorkPtr> work = countWork(*conversion.result->model, *conversion.result->ranges, {});
    if (!work)
        return {};
    const Machine machine;
    return Pricing(*conversion.placement, **work, machine).totalSeconds();
}

void noteNewMatches(const Conversion& tried, const FusionOptions& known, Trial& trial) {
    for (const FusionMatch& match : tried.result->findings.matches) {
        const std::string rule(match.rule->name);
        if (match.state == FusionMatch::State::Skipped || !match.rule->isListed() || known.rules.contains(rule))
            continue;
        trial.fusionRules.insert(rule);
        std::ranges::copy(match.nodes, std::back_inserter(trial.nodes));
        if (match.rule->phase == FusionRule::Phase::CleanUp || match.rule->amends ||
            match.state != FusionMatch::State::Applied || match.nodes.empty())
            continue;
        ++trial.matches;
        trial.first = std::min(trial.first, match.nodes.back());
    }
    sortUnique(trial.nodes);
    if (trial.matches == 0 && !trial.nodes.empty())
        trial.first = trial.nodes.front();
}

/// Which of the source's nodes are kept in float32.
IdVector<NodeId, bool> keptBy(const Conversion& conversion) {
    IdVector<NodeId, bool> isKept(conversion.source->model->nodes.size());
    for (const NodeId node : conversion.plan->nodes.ids())
        if (conversion.plan->nodes[node].isBlocked())
            for (const NodeId member : conversion.result->fromSource.originOf(node).members)
                isKept[member] = true;
    return isKept;
}

NodeId firstFreedBy(const Conversion& after, const Conversion& before) {
    const IdVector<NodeId, bool> wasKept = keptBy(before);
    const IdVector<NodeId, bool> isKept = keptBy(after);
    for (const NodeId node : isKept.ids())
        if (wasKept[node] && !isKept[node])
            return node;
    return none<NodeId>;
}

Result<Trial> tryWith(const Conversion& conversion, const FusionOptions& fusion, const JobContext& job) {
    Project project = conversion.project;
    project.options.blockList.clear();
    project.options.pins = {};
    ConversionPtr plain;
    if (project.options != conversion.project.options) {
        HS_ASSIGN(plain, convert(conversion.input(), project, &conversion, job));
    }
    const Conversion* before = plain ? plain.get() : &conversion;
    project.fusion = fusion;
    HS_ASSIGN(const ConversionPtr after, convert(conversion.input(), project, before, job));

    Trial trial{.nodesBefore = before->result->model->nodes.size(),
                .nodesAfter = after->result->model->nodes.size(),
                .copies = after->placement->copies.size()};
    const std::size_t blocked = before->plan->totals.blockedNodes;
    trial.freedNodes = blocked - std::min(blocked, after->plan->totals.blockedNodes);
    trial.firstFreed = firstFreedBy(*after, *before);
    noteNewMatches(*after, conversion.project.fusion, trial);
    const std::optional<double> slow = secondsOf(*before);
    const std::optional<double> fast = secondsOf(*after);
    if (slow && fast && *fast < *slow)
        trial.savedShare = 1 - (*fast / *slow);
    return trial;
}

} // namespace

Result<std::optional<Trial>> tryFusing(const Conversion& conversion, const JobContext& job) {
    FusionOptions fusion = conversion.project.fusion;
    fusion.rules = allFusionRules();
    if (fusion == conversion.project.fusion)
        return std::nullopt;
    HS_ASSIGN(Trial trial, tryWith(conversion, fusion, job));
    return trial.fusionRules.empty() ? std::nullopt : std::optional(std::move(trial));
}

Result<std::optional<Trial>> tryRescaling(const Conversion& conversion, const JobContext& job) {
    FusionOptions fusion = conversion.project.fusion;
    const auto isTooLarge = [](const Risk& risk) {
        return risk.blocks && (risk.kind == RiskKind::Overflow || risk.kind == RiskKind::KernelSum);
    };
    if (std::exchange(fusion.rescales, true) || std::ranges::none_of(conversion.plan->risks.ofNode, isTooLarge))
        return std::nullopt;
    HS_ASSIGN(Trial trial, tryWith(conversion, fusion, job));
    return trial.freedNodes == 0 ? std::nullopt : std::optional(std::move(trial));
}

} // namespace halfscope
