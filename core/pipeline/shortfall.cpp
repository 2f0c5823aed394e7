#include "core/pipeline/shortfall.h"

#include "core/base/text.h"
#include "core/ops/op_info.h"
#include "core/placement/reasons.h"

#include <numeric>

namespace halfscope {
namespace {

/// The noise is one draw at the model's entry, and a conversion rounds all along the way.
constexpr double noiseAllowance = 3;

/// What the conversion is to blame for, of an output's excess.
double blameFor(double excess, const Verdict::Output& output, const Verdict::Output& withFloor) {
    if (!output.isJudged())
        return 0;
    if (!withFloor.isChaotic())
        return excess;
    const double floor = withFloor.criterion.excessOf(withFloor.noiseFloor.value_or(0));
    const bool hasOtherSize = output.mismatch == "length differs" || output.mismatch == "shape differs";
    if (std::isinf(excess))
        return std::isinf(floor) && hasOtherSize ? 0 : excess;
    return excess / (noiseAllowance * floor);
}

std::string describeMiss(const Verdict& verdict) {
    if (!verdict.firstZeroed.empty())
        return formatted("an overflow comes out as zeros at {}", printable(verdict.firstZeroed));
    const Verdict::Output worst = std::ranges::max(
        verdict.outputs, {}, [](const Verdict::Output& output) { return blameFor(output.excess, output, output); });
    std::string text = formatted("output '{}' misses the limit: {}, where it must be {}", printable(worst.name),
                                 worst.describeFigure(), worst.criterion.describeLimit());
    if (!worst.note.empty())
        text += formatted(" ({})", worst.note);
    if (!verdict.firstNonFinite.empty())
        text += formatted("; the first node to make NaN or infinity is {}", printable(verdict.firstNonFinite));
    return text;
}

/// Why an output that has not failed is no proof either. Empty if all are.
std::string findDoubt(const Verdict& verdict) {
    if (!verdict.firstNonFinite.empty())
        return formatted("the outputs meet their limits, but {} makes NaN or infinity where the original does not",
                         printable(verdict.firstNonFinite));
    for (const Verdict::Output& output : verdict.outputs) {
        if (!output.isJudged())
            return formatted("output '{}' cannot be judged: {}", printable(output.name), output.note);
        if (output.excess > 1)
            return formatted("the model is chaotic. A disturbance of rounding's size moves the original's output '{}' "
                             "past the limit ({}), and the conversion moves it about as far ({}). No figure can prove "
                             "it, so try the result yourself",
                             printable(output.name), output.criterion.describe(output.noiseFloor.value_or(0)),
                             output.describeFigure());
    }
    return {};
}

} // namespace

double shortfallOf(const Verdict& verdict, const Verdict& withFloors) {
    double worst = verdict.firstZeroed.empty() ? 0 : Verdict::infinity;
    for (std::size_t slot = 0; slot < verdict.outputs.size(); ++slot) {
        const Verdict::Output& output = verdict.outputs[slot];
        worst = std::max(worst, blameFor(output.excess, output, withFloors.outputs[slot]));
    }
    return worst;
}

std::vector<std::size_t> missedSamples(const Verdict& verdict) {
    std::vector<double> shortfalls(verdict.samples);
    for (const Verdict::Output& output : verdict.outputs)
        for (std::size_t sample = 0; sample < output.excessBySample.size(); ++sample)
            shortfalls[sample] = std::max(shortfalls[sample], blameFor(output.excessBySample[sample], output, output));
    if (!verdict.firstNonFinite.empty())
        shortfalls[verdict.sampleOfNonFinite] = Verdict::infinity;
    std::vector<std::size_t> samples(verdict.samples);
    std::iota(samples.begin(), samples.end(), 0);
    std::ranges::stable_sort(samples, std::greater(), [&](std::size_t sample) { return shortfalls[sample]; });
    const auto missed = std::ranges::count_if(shortfalls, [](double shortfall) { return shortfall > 1; });
    if (missed > 0)
        samples.resize(static_cast<std::size_t>(missed));
    return samples;
}

std::string whyItCannotLoad(const Plan& plan) {
    if (!plan.target->isGpu())
        return {};
    for (const std::string& warning : placementWarnings(plan.model(), predictPlacement(plan)))
        if (warning.starts_with(willNotLoad))
            return warning;
    return {};
}

std::string findUntriedNode(const Plan& plan, const Profile& profile, const Verdict& verdict) {
    const Model& model = plan.model();
    for (const Graph& graph : model.graphs) {
        if (std::ranges::any_of(graph.nodes, [&](NodeId id) { return verdict.nodes[id].isKnown(); }))
            continue;
        for (const NodeId id : graph.nodes) {
            const Node& node = model.nodes[id];
            const bool computes =
                infoOf(node).family != OpFamily::Movement && !node.is("Constant") && node.bodies.empty();
            if (computes && plan.nodes[id].precision == Precision::Half && profile.neverRan.contains(node.id))
                return node.id;
        }
    }
    return {};
}

Ruling weigh(const Verdict& verdict, const Evidence& evidence) {
    if (shortfallOf(verdict, verdict) > 1)
        return {Proof::Failed, describeMiss(verdict)};
    const std::string doubt = findDoubt(verdict);
    if (verdict.hasRandomInputs)
        return {Proof::Unproven,
                formatted("the inputs were random, and those understate real ranges. {}Give prompts, media, "
                          "saved samples or your own program",
                          doubt.empty() ? "" : "On them, " + doubt + ". ")};
    if (!doubt.empty())
        return {Proof::Unproven, doubt};
    if (!evidence.untriedNode.empty())
        return {Proof::Unproven, formatted("no sample took the branch that holds {}. Give one that does, or keep the "
                                           "branch in float32 with a rule",
                                           printable(evidence.untriedNode))};
    if (evidence.groups < 2)
        return {Proof::Unproven, "all samples come from one prompt, file or generation, so none could be held out of "
                                 "the profile. Give several"};
    if (evidence.unseenSamples == 0)
        return {Proof::Unproven,
                "it meets the limit, but the profile has seen all samples that can be judged, so none is "
                "left to judge it fairly. Give more"};
    return {Proof::Proven, "every output met its limit, also on real samples that the profile had not seen"};
}

} // namespace halfscope
