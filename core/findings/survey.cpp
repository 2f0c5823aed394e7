#include "core/findings/survey.h"

#include "core/convert/payoff.h"
#include "core/cost/copy_causes.h"
#include "core/findings/finders.h"

namespace halfscope {
namespace {

std::string asSentence(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z')
        text.front() += 'A' - 'a';
    return text.ends_with('.') ? text : text + '.';
}

IdVector<NodeId, double> shareOutTime(const Conversion& conversion, const Work* work) {
    if (!work || !conversion.plan->target->isGpu())
        return {};
    const Machine machine;
    const Placement& placement = *conversion.placement;
    const Pricing pricing(placement, *work, machine);
    const double total = pricing.totalSeconds();
    if (!(total > 0) || !std::isfinite(total))
        return {};
    IdVector<NodeId, double> shares(conversion.result->model->nodes.size());
    for (StepIndex index = 0; index < placement.graph.steps.size(); ++index)
        if (const NodeId node = placement.graph.steps[index].source; node != none<NodeId>)
            shares[node] +=
                pricing.secondsOn(isOnGpu(placement.ofStep[index].site) ? Device::Gpu : Device::Cpu, index) / total;
    return shares;
}

void placeAt(const Surveyed& surveyed, Finding& finding, NodeId origin) {
    if (origin == none<NodeId>)
        return;
    finding.origin = origin;
    finding.place = surveyed.depth.placeOf(surveyed.conversion.sourcePlan->subject->scopes, origin);
}

/// For a finding about nodes of the result.
void standFor(const Surveyed& surveyed, Finding& finding, std::span<const NodeId> nodes) {
    for (const NodeId node : nodes)
        finding.nodes.push_back(surveyed.conversion.result->fromSource.originOf(node).anchor);
    if (!nodes.empty())
        placeAt(surveyed, finding, finding.nodes.front());
    sortUnique(finding.nodes);
}

void addRules(const Surveyed& surveyed, std::vector<Finding>& findings) {
    const Conversion& conversion = surveyed.conversion;
    IdVector<NodeId, bool> isTold(conversion.plan->nodes.size());
    for (const Finding& finding : findings)
        for (const NodeId member : finding.nodes)
            for (const NodeId node : surveyed.successors[member])
                isTold[node] = true;

    Finding finding{.cause = Finding::Cause::Rules, .remedy = {.kind = Remedy::Kind::DropRules}};
    const auto noteRule = [&](const Plan& plan, NodeId node) {
        const bool blocks = plan.rules.choiceOf(node) == Choice::Block;
        if (blocks)
            finding.remedy.rules.insert(*plan.rules.ruleOf(node));
        return blocks;
    };
    std::vector<NodeId> kept;
    for (const NodeId node : conversion.plan->nodes.ids()) {
        if (isTold[node] || !conversion.plan->nodes[node].isBlocked())
            continue;
        bool hasRule = !conversion.plan->inherited.contains(node) && noteRule(*conversion.plan, node);
        for (const NodeId member : conversion.result->fromSource.originOf(node).members)
            hasRule = noteRule(*conversion.sourcePlan, member) || hasRule;
        if (hasRule)
            kept.push_back(node);
    }
    if (kept.empty())
        return;
    const Rule& first = *finding.remedy.rules.begin();
    finding.title = "Rules keep more in float32";
    finding.sentence =
        finding.remedy.rules.size() == 1
            ? formatted("A rule names the {} '{}'.", nounOf(first.kind), printable(first.name))
            : formatted("{} name nodes that have no known risk.", countOf(finding.remedy.rules.size(), "rule"));
    standFor(surveyed, finding, kept);
    surveyed.charge(finding, kept);
    findings.push_back(std::move(finding));
}

void addCopies(const Surveyed& surveyed, const Work& work, const std::optional<Trial>& fusing,
               std::vector<Finding>& findings) {
    const Placement& placement = *surveyed.conversion.placement;
    if (!surveyed.conversion.plan->target->isGpu() || placement.copies.empty())
        return;
    const std::vector<CopyCause> causes = findCopyCauses(*surveyed.conversion.result->model, placement, work);
    const std::size_t count = placement.copies.size();
    Finding finding{.cause = Finding::Cause::Copies,
                    .state = Finding::State::Slows,
                    .title = formatted("{} CPU–GPU {}", formatCount(count), count == 1 ? "copy" : "copies"),
                    .sentence = causes.size() == 1 ? asSentence(causes.front().cause)
                                                   : formatted("The main cause: {}.", causes.front().cause)};
    if (fusing && fusing->copies < count && surveyed.conversion.project.options.pins.rules.empty()) {
        finding.remedy = {.kind = Remedy::Kind::Fuse, .fusionRules = fusing->fusionRules};
        finding.sentence += formatted(" Fusing leaves {}.", fusing->copies == 0 ? "none" : formatCount(fusing->copies));
    } else if (const std::string rule(causes.front().fusionRule);
               !rule.empty() && !surveyed.conversion.project.fusion.rules.contains(rule)) {
        finding.remedy = {.kind = Remedy::Kind::Fuse, .fusionRules = {rule}};
    } else {
        finding.sentence += " " + causes.front().remedy;
    }
    std::vector<NodeId> nodes;
    for (const CopyCause& cause : causes)
        std::ranges::copy(cause.nodes, std::back_inserter(nodes));
    standFor(surveyed, finding, nodes);

    const Machine machine;
    const Pricing pricing(placement, work, machine);
    double seconds = 0;
    for (const Copy& copy : placement.copies)
        seconds += pricing.secondsToCopy(copy.tensor);
    if (!surveyed.timeShares.empty())
        finding.timeShare = seconds / pricing.totalSeconds();
    findings.push_back(std::move(finding));
}

void addWarnings(const Surveyed& surveyed, const Work* work, std::vector<Finding>& findings) {
    const Conversion& conversion = surveyed.conversion;
    const Placement& placement = *conversion.placement;
    for (const std::string& warning : runtimeWarnings(conversion)) {
        const bool isAboutPin = warning.find("in spite of a pin") != std::string::npos;
        Finding finding{.cause = isAboutPin ? Finding::Cause::Rules : Finding::Cause::Runtime,
                        .state = isAboutPin ? Finding::State::Slows : Finding::State::Breaks,
                        .key = "runtime:" + warning,
                        .title = isAboutPin ? "A pin has no effect" : "The runtime would refuse it",
                        .sentence = asSentence(warning)};
        std::vector<NodeId> nodes;
        std::ranges::copy_if(placement.sites.ids(), std::back_inserter(nodes),
                             [&](NodeId node) { return !isAboutPin && placement.sites[node] == Site::Unrunnable; });
        standFor(surveyed, finding, nodes);
        findings.push_back(std::move(finding));
    }
    if (!work)
        return;
    // A warning's last clause is advice for the command line, and the finding has a remedy in its place.
    for (const std::string& warning : speedWarnings(*conversion.plan, placement, *work))
        findings.push_back({.cause = Finding::Cause::Slower,
                            .state = Finding::State::Slows,
                            .title = "Slower than float32",
                            .sentence = asSentence(warning.substr(0, warning.rfind(", ")))});
}

void addOffers(const Surveyed& surveyed, const Survey& made, std::vector<Finding>& findings) {
    if (const std::optional<Trial>& trial = made.rescaling) {
        Finding finding{.cause = Finding::Cause::Rescaling,
                        .state = Finding::State::Available,
                        .title = "Rescaling would help",
                        .sentence = formatted("Powers of two, folded into the weights, would free {} from float32.",
                                              countOf(trial->freedNodes, "node")),
                        .timeShare = trial->savedShare,
                        .remedy = {.kind = Remedy::Kind::Rescale}};
        placeAt(surveyed, finding, trial->firstFreed);
        findings.push_back(std::move(finding));
    }
    if (const std::optional<Trial>& trial = made.fusing) {
        const std::string freed =
            trial->freedNodes == 0 ? "" : formatted(", with {} fewer in float32", formatCount(trial->freedNodes));
        Finding finding{.cause = Finding::Cause::Fusions,
                        .state = Finding::State::Available,
                        .title = trial->matches == 0 ? "The graph can be tidied"
                                                     : countOf(trial->matches, "fusion") + " available",
                        .sentence = formatted("{} would become {}{}.", countOf(trial->nodesBefore, "node"),
                                              formatCount(trial->nodesAfter), freed),
                        .nodes = trial->nodes,
                        .timeShare = trial->savedShare,
                        .remedy = {.kind = Remedy::Kind::Fuse, .fusionRules = trial->fusionRules}};
        placeAt(surveyed, finding, trial->first);
        findings.push_back(std::move(finding));
    }
    if (made.trials == Trials::Skip && surveyed.conversion.project.fusion.rules.empty())
        findings.push_back({.cause = Finding::Cause::Fusions,
                            .state = Finding::State::Available,
                            .title = "Nothing is fused yet",
                            .sentence = "Fusions replace runs of nodes by single kernels. The preview shows where.",
                            .remedy = {.kind = Remedy::Kind::Fuse, .fusionRules = allFusionRules()}});
    // A plan that is slow for its Casts is mended by whatever frees nodes from float32.
    const auto slower = std::ranges::find(findings, Finding::Cause::Slower, &Finding::cause);
    if (slower == findings.end())
        return;
    if (findings.back().state == Finding::State::Available && findings.back().timeShare)
        slower->remedy = findings.back().remedy;
    // It is about the whole plan, so it stands where most of that stays float32.
    placeAt(surveyed, *slower, std::ranges::max_element(findings, {}, &Finding::keptNodes)->origin);
}

bool hasSameTrials(const Conversion& first, const Conversion& second) {
    PlanOptions options = first.project.options;
    options.blockList = second.project.options.blockList;
    options.pins = second.project.options.pins;
    return first.input() == second.input() && first.project.fusion == second.project.fusion &&
           options == second.project.options;
}

/// Overflows go in flow order, since the first spoils all that follows it.
auto rankOf(const Finding& finding) {
    const bool isOverflow = finding.cause > Finding::Cause::Runtime && finding.cause <= Finding::Cause::Overflow;
    return std::tuple(finding.state != Finding::State::Breaks, isOverflow ? Finding::Cause::Overflow : finding.cause,
                      finding.first);
}

} // namespace

void Surveyed::charge(Finding& finding, std::span<const NodeId> kept) const {
    finding.keptNodes = kept.size();
    if (kept.empty() || timeShares.empty())
        return;
    finding.timeShare = 0;
    for (const NodeId node : kept)
        *finding.timeShare += timeShares[node];
}

Result<SurveyPtr> survey(const ConversionPtr& conversion, const Work* work, const Survey* previous, Trials trials,
                         const JobContext& job) {
    const auto made = std::make_shared<Survey>(conversion, std::make_shared<DepthProfile>(profileDepth(*conversion)));
    made->trials = trials;
    if (previous && previous->trials == trials && hasSameTrials(*previous->conversion, *conversion)) {
        made->fusing = previous->fusing;
        made->rescaling = previous->rescaling;
    } else if (trials == Trials::Run) {
        // A pass that fails on this model is not offered.
        made->fusing = tryFusing(*conversion, job).value_or(std::nullopt);
        made->rescaling = tryRescaling(*conversion, job).value_or(std::nullopt);
    }
    HS_TRY(job.checkpoint());

    const Surveyed surveyed{*conversion, *made->depth, successorsOf(*conversion), shareOutTime(*conversion, work)};
    std::vector<Finding>& findings = made->findings = groupRisks(surveyed);
    for (Finding& finding : findings)
        judgeRisk(surveyed, finding);
    addRules(surveyed, findings);
    if (work)
        addCopies(surveyed, *work, made->fusing, findings);
    addWarnings(surveyed, work, findings);
    addOffers(surveyed, *made, findings);
    for (Finding& finding : findings)
        if (finding.key.empty())
            finding.key = keyOf(finding.cause);
    std::ranges::stable_sort(findings, {}, rankOf);
    return SurveyPtr(made);
}

} // namespace halfscope
