#include "core/findings/finding.h"

#include "core/base/text.h"
#include "core/precision/block_edits.h"

namespace halfscope {
namespace {

BlockList withKept(const Conversion& conversion, BlockList list, std::span<const NodeId> nodes, bool isKept) {
    const Plan& source = *conversion.sourcePlan;
    list = withNodes(source, std::move(list), nodes, isKept);
    if (isKept || !conversion.isRewritten())
        return list;
    // The source's plan knows nothing of a risk that only a fused kernel has.
    const IdVector<NodeId, std::vector<NodeId>> successors = successorsOf(conversion);
    const auto isAtRisk = [&](NodeId node) { return conversion.plan->risks.ofNode[node].blocks; };
    for (const NodeId node : nodes)
        if (!source.risks.ofNode[node].blocks && std::ranges::any_of(successors[node], isAtRisk))
            list[{RuleKind::Node, source.model().nodes[node].id}] = Choice::Allow;
    return list;
}

void switchFusions(std::set<std::string>& chosen, const std::set<std::string>& names, bool isOn) {
    for (const FusionRule& rule : fusionRules()) {
        const std::string name(rule.name);
        const auto isNamed = [&](std::string_view other) { return names.contains(std::string(other)); };
        if (isOn && isNamed(name))
            chosen.merge(chooseFusionRules(name).value_or(std::set<std::string>()));
        else if (!isOn && (isNamed(name) || std::ranges::any_of(rule.needs, isNamed)))
            chosen.erase(name);
    }
}

} // namespace

std::string_view Finding::describeState() const {
    switch (state) {
    case State::Breaks: return "Will break";
    case State::Kept: return "Kept in float32";
    case State::Rescaled: return "Cured by rescaling";
    case State::Fused: return "Cured by a fusion";
    case State::NearLimit: return "Near the limit";
    case State::Unmeasured: return "Not measured";
    case State::Slows: return "Costs time";
    case State::Available: break;
    }
    return "Switched off";
}

std::string Finding::describeCost() const {
    std::vector<std::string> parts;
    if (!nodes.empty() && state != State::Available)
        parts.push_back(countOf(nodes.size(), "node"));
    if (keptNodes > 0 && keptNodes != nodes.size())
        parts.push_back(formatted("{} kept", formatCount(keptNodes)));
    if (timeShare)
        parts.push_back(formatted("{}{} of the time", state == State::Available ? "saves " : "",
                                  *timeShare < 0.01 ? "<1%" : formatted("{:.0f}%", 100 * *timeShare)));
    return join(parts, " · ");
}

std::string_view keyOf(Finding::Cause cause) {
    using enum Finding::Cause;
    switch (cause) {
    case Runtime: return "runtime";
    case NormSquares: return "norm_squares";
    case Stream: return "residual_stream";
    case Overflow: return keyOf(RiskKind::Overflow);
    case KernelSum: return keyOf(RiskKind::KernelSum);
    case Weight: return keyOf(RiskKind::Weight);
    case Mask: return keyOf(RiskKind::Mask);
    case NotFinite: return keyOf(RiskKind::NotFinite);
    case Underflow: return keyOf(RiskKind::Underflow);
    case ExactValue: return keyOf(RiskKind::ExactValue);
    case NearLimit: return keyOf(RiskKind::NearThreshold);
    case Rules: return "user";
    case Slower: return "slower";
    case Copies: return "copies";
    case Rescaling: return "rescaling";
    case Fusions: break;
    }
    return "fusions";
}

std::string_view keyOf(Finding::State state) {
    using enum Finding::State;
    switch (state) {
    case Breaks: return "breaks";
    case Kept: return "kept";
    case Rescaled: return "rescaled";
    case Fused: return "fused";
    case NearLimit: return "near_limit";
    case Unmeasured: return "unmeasured";
    case Slows: return "slows";
    case Available: break;
    }
    return "available";
}

std::string_view keyOf(Remedy::Kind kind) {
    switch (kind) {
    case Remedy::Kind::KeepInFloat32: return "keep_in_float32";
    case Remedy::Kind::Rescale: return "rescale";
    case Remedy::Kind::Fuse: return "fuse";
    case Remedy::Kind::DropRules: return "drop_rules";
    case Remedy::Kind::None: break;
    }
    return "none";
}

Project withRemedy(Project project, const Conversion& conversion, const Finding& finding, bool isOn) {
    const Remedy& remedy = finding.remedy;
    switch (remedy.kind) {
    case Remedy::Kind::KeepInFloat32:
        project.options.blockList = withKept(conversion, project.options.blockList, finding.nodes, isOn);
        break;
    case Remedy::Kind::Rescale: project.fusion.rescales = isOn; break;
    case Remedy::Kind::Fuse: switchFusions(project.fusion.rules, remedy.fusionRules, isOn); break;
    case Remedy::Kind::DropRules:
        std::erase_if(project.options.blockList, [&](const auto& entry) { return remedy.rules.contains(entry.first); });
        break;
    case Remedy::Kind::None: break;
    }
    return project;
}

} // namespace halfscope
