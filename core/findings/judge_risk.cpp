#include "core/base/text.h"
#include "core/findings/finders.h"
#include "core/precision/block_edits.h"

namespace halfscope {
namespace {

/// What the export makes of a finding's nodes. These are nodes of the result.
struct Fate {
    std::vector<NodeId> broken;
    std::vector<NodeId> kept;
    std::vector<NodeId> warned;
    std::vector<NodeId> freed;
};

Fate fateOf(const Surveyed& surveyed, const Finding& finding) {
    const Plan& plan = *surveyed.conversion.plan;
    Fate fate;
    for (const NodeId member : finding.nodes) {
        for (const NodeId node : surveyed.successors[member]) {
            const NodePlan& decision = plan.nodes[node];
            const Risk& risk = plan.risks.ofNode[node];
            if (decision.isRemoved() || decision.precision == Precision::Other ||
                plan.model().nodes[node].is("Constant"))
                continue;
            // A warning's node may be fused with one that has a worse risk. That belongs to another finding.
            const bool isOwnRisk = risk.blocks && finding.cause != Finding::Cause::NearLimit;
            if (decision.isBlocked() || (risk.blocks && decision.precision == Precision::Full))
                fate.kept.push_back(node);
            else if (isOwnRisk)
                fate.broken.push_back(node);
            else if (risk.kind != RiskKind::None)
                fate.warned.push_back(node);
            else
                fate.freed.push_back(node);
        }
    }
    for (std::vector<NodeId>* nodes : {&fate.broken, &fate.kept, &fate.warned, &fate.freed})
        sortUnique(*nodes);
    return fate;
}

/// The exponent of the largest divisor around the nodes, among the tensors whose true peak is above `least`.
int exponentAround(const Stage& stage, std::span<const NodeId> nodes, float least) {
    int largest = 0;
    for (const NodeId node : nodes)
        for (const ValueId value : valuesAround(stage.model->nodes[node]))
            if (const Range* range = stage.ranges->find(value); range && !stage.model->values[value].constant)
                if (const int exponent = stage.fromSource.exponentOf(value);
                    std::ldexp(range->peak(), exponent) > least)
                    largest = std::max(largest, exponent);
    return largest;
}

/// The rule that took most of the nodes. The clean-up counts only if no other did. Empty if none did.
std::string_view ruleBehind(const Stage& stage, const Finding& finding) {
    std::map<std::pair<bool, std::string_view>, std::size_t> taken;
    for (const FusionMatch& match : stage.findings.matches) {
        if (match.state == FusionMatch::State::Skipped || !match.rule->isListed())
            continue;
        // A fused attention takes its mask as it is, until a second rule bounds that.
        if (finding.cause == Finding::Cause::Mask && match.rule->amends)
            return match.rule->name;
        const auto isMember = [&](NodeId node) { return std::ranges::binary_search(finding.nodes, node); };
        if (const auto count = std::ranges::count_if(match.nodes, isMember); count > 0)
            taken[{match.rule->phase == FusionRule::Phase::Kernels, match.rule->name}] += count;
    }
    const auto weightOf = [](const auto& entry) { return std::pair(entry.first.first, entry.second); };
    return taken.empty() ? "" : std::ranges::max_element(taken, {}, weightOf)->first.second;
}

/// False if no pass can be shown to have cured it.
bool findCure(const Conversion& conversion, const Fate& fate, Finding& finding) {
    const Stage& stage = *conversion.result;
    std::vector<NodeId> converted = fate.freed;
    std::ranges::copy(fate.warned, std::back_inserter(converted));
    const std::string rule(ruleBehind(stage, finding));
    // A fused norm needs no help with its squares, even if its input happens to be rescaled.
    const bool mayBeFused = !rule.empty() && finding.cause != Finding::Cause::NearLimit;
    const float least = mayBeFused ? conversion.plan->risks.threshold : 0;
    if (const int exponent = finding.peak > 0 ? exponentAround(stage, converted, least) : 0; exponent > 0) {
        finding.state = Finding::State::Rescaled;
        finding.remedy = {.kind = Remedy::Kind::Rescale, .isOn = true};
        finding.sentence += formatted(" The export divides {} by {}.",
                                      finding.cause == Finding::Cause::NormSquares ? "the norms' inputs" : "the values",
                                      formatCount(std::uint64_t{1} << exponent));
        return true;
    }
    if (rule.empty())
        return false;
    finding.state = Finding::State::Fused;
    finding.remedy = {.kind = Remedy::Kind::Fuse, .isOn = true, .fusionRules = {rule}};
    finding.sentence += formatted(" The fusion '{}' does away with that.", rule);
    return true;
}

} // namespace

void judgeRisk(const Surveyed& surveyed, Finding& finding) {
    const Conversion& conversion = surveyed.conversion;
    const Plan& source = *conversion.sourcePlan;
    const Fate fate = fateOf(surveyed, finding);
    surveyed.charge(finding, fate.kept);

    const bool isWarning =
        finding.cause == Finding::Cause::NearLimit || (finding.cause == Finding::Cause::KernelSum && finding.peak == 0);
    const bool isMostlyFreed = fate.kept.empty() || (2 * fate.kept.size() <= finding.nodes.size() &&
                                                     fate.freed.size() + fate.warned.size() > fate.kept.size());
    if (!fate.broken.empty())
        finding.state = Finding::State::Breaks;
    else if (isWarning && !fate.warned.empty())
        finding.state = finding.peak > 0 ? Finding::State::NearLimit : Finding::State::Unmeasured;
    else if (conversion.isRewritten() && isMostlyFreed && findCure(conversion, fate, finding))
        return;
    else
        finding.state = Finding::State::Kept;

    if (source.options.format != Format::Fp32 &&
        std::ranges::any_of(finding.nodes, [&](NodeId node) { return isBlockable(source, node); }))
        finding.remedy = {.kind = Remedy::Kind::KeepInFloat32, .isOn = finding.state == Finding::State::Kept};
}

} // namespace halfscope
