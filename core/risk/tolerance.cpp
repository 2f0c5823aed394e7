#include "core/risk/tolerance.h"

#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/risk/risk_rules.h"

namespace halfscope {
namespace {

/// An integer stays itself if it is off by less.
constexpr double halfAStep = 0.5;
/// How far a sampling position may be off, in pixels.
constexpr double samplingError = 1.0 / 32;
/// From this size on, the rounding of a Softmax's score changes its weight by over a tenth in float16.
constexpr double largeScore = 256;

Tolerance withAbsolute(Tolerance tolerance, double absolute) {
    tolerance.absolute = absolute;
    return tolerance;
}

Tolerance withFloor(Tolerance tolerance, double floor) {
    tolerance.floor = floor;
    return tolerance;
}

/// Differences that should be zero come out a little to either side.
bool hasOneSign(const ValueFacts& facts) {
    const Range* range = facts.range();
    return range && std::min(range->max, -range->min) <= 1e-4 * facts.peak();
}

bool mayBeNegative(const ValueFacts& facts) {
    return facts.range() && facts.range()->min < 0;
}

/// `above` over `below`, or 1 unless both are known.
double ratioOf(double above, double below) {
    return above > 0 && below > 0 ? above / below : 1;
}

} // namespace

void Tolerance::tighten(const Tolerance& other) {
    const bool asksMore = other.absolute < absolute || other.relative < relative || other.floor < floor;
    if (asksMore && other.asker != none<NodeId>) {
        asker = other.asker;
        kind = other.kind;
    }
    absolute = std::min(absolute, other.absolute);
    relative = std::min(relative, other.relative);
    floor = std::min(floor, other.floor);
    isDivisor = isDivisor || other.isDivisor;
}

Tolerances::Tolerances(const Model& model, const FactsTable& facts, const HalfFormat& format)
    : m_model(model), m_facts(facts), m_format(format), m_rounding(1 / format.largestExactInteger()),
      m_allowance(16 * m_rounding), m_barelyKept(16 * static_cast<double>(format.smallest())) {}

const ValueFacts& Tolerances::factsOf(ValueId value) const {
    static const ValueFacts nothing;
    return value == none<ValueId> ? nothing : m_facts[value];
}

double Tolerances::coarseness(ValueId value, const Tolerance& tolerance) const {
    const ValueFacts& facts = m_facts[value];
    // With no epsilon and no profile, nothing keeps a learned divisor from rounding to zero.
    const bool isUnbounded = facts.source == Source::Learned && !facts.profile && facts.corners.empty();
    if (tolerance.isDivisor && isUnbounded && m_format.element == ElementType::Float16)
        return Tolerance::any;
    const double byRelative = m_rounding / tolerance.relative;
    if (tolerance.absolute == Tolerance::any)
        return byRelative;
    // A formula's values may be anything until they are seen. Learned ones are taken to be moderate.
    if (facts.isOpenEnded || (facts.peak() == 0 && !facts.profile && facts.source != Source::Learned))
        return Tolerance::any;
    return facts.peak() == 0 ? byRelative : std::max(byRelative, m_rounding * facts.reach() / tolerance.absolute);
}

double Tolerances::lostMagnitude(ValueId value, const Tolerance& tolerance) const {
    const ValueFacts& facts = m_facts[value];
    if (facts.least() > 0 && std::max(facts.least(), tolerance.floor) < m_barelyKept)
        return facts.least();
    const Range* range = facts.range();
    if (!range || facts.peak() == 0)
        return 0;
    // Next to a peak this large, what vanishes is less than the peak's own rounding error.
    const bool dwarfsTheLoss = facts.peak() >= 64 * m_barelyKept && !isFixed(m_model, value);
    const bool mostVanish =
        m_format.element == ElementType::Float16 && range->vanishing * 2 > range->count - range->zero;
    return facts.peak() < m_barelyKept || (mostVanish && !dwarfsTheLoss) ? facts.leastSeen() : 0;
}

Tolerance Tolerances::ofOutput(ValueId value) const {
    return m_facts[value].holdsIntegers ? withAbsolute(ordinary(), halfAStep) : ordinary();
}

Tolerance Tolerances::throughSum(const Edge& edge) const {
    const auto allOperands = [&](auto test) {
        return std::ranges::all_of(present(edge.node.inputs), [&](ValueId each) { return test(m_facts[each]); });
    };
    Tolerance wanted = edge.result;
    // The distance between two positions is small, however large they are.
    if (edge.node.is("Sub") && allOperands([](const ValueFacts& each) { return each.source == Source::Counted; }))
        wanted.tighten(withAbsolute(edge.fresh, halfAStep));

    // The samples may keep a sum well above its epsilon, but the next input need not.
    const bool isGuard = edge.input.source == Source::Constant && !edge.input.corners.empty();
    const double least = std::max(edge.result.floor, edge.output.leastSeen());
    if (!edge.node.is("Sub") && allOperands(std::not_fn(mayBeNegative)))
        return withFloor(wanted, isGuard ? wanted.floor : least);

    // Signs differ, so the result can be far smaller than the operands, and has their error all the same.
    Tolerance cancelling = edge.fresh;
    const bool isSeen = edge.output.profile != nullptr;
    if (wanted.mindsSmallElements() && (isSeen ? hasOneSign(edge.output) : edge.output.least() > 0)) {
        cancelling.kind = RiskKind::Underflow;
        const double allowed = wanted.relative * std::max(wanted.floor, edge.output.least());
        if (allowed > 0 && edge.input.peak() * m_rounding > allowed)
            cancelling.absolute = allowed;
    }
    // The shares differ a little, since a mask or a padding may split the elements at just one of them.
    const double typical = std::max(edge.output.quantile(0.55), edge.output.rootMeanSquare() / 2);
    double shrinkage = ratioOf(typical, edge.input.quantile(0.45));
    shrinkage = std::min(shrinkage, ratioOf(std::max(typical, edge.output.quantile(0.98)), edge.input.quantile(0.95)));
    if (wanted.mindsSmallElements())
        shrinkage = std::min(shrinkage, ratioOf(std::max(least, edge.output.quantile(0.2)), edge.input.quantile(0.1)));
    // Raw features differ in scale, so one with a large offset need not show in a median.
    const ValueFacts& other = factsOf(edge.node.input(edge.slot == 0 ? 1 : 0));
    if (edge.input.source == Source::Input && other.source == Source::Constant)
        shrinkage = std::min(shrinkage, ratioOf(edge.output.quantile(0.55), other.peak()));
    cancelling.relative = wanted.relative * shrinkage;
    if (wanted.relative >= m_rounding && cancelling.relative < m_rounding)
        wanted.asker = edge.fresh.asker;
    wanted.relative = m_allowance;
    wanted.floor = isGuard ? wanted.floor : Tolerance::any;
    cancelling.asker = cancelling.absolute < wanted.absolute ? cancelling.asker : wanted.asker;
    wanted.tighten(cancelling);
    return wanted;
}

/// The errors of many terms add up like a random walk.
Tolerance Tolerances::throughAccumulation(const Edge& edge) {
    const double perTerm = std::min(1.0, ratioOf(edge.input.peak(), edge.output.peak()));
    Tolerance wanted = edge.result;
    wanted.absolute *= std::sqrt(perTerm);
    wanted.floor = std::max(wanted.floor, edge.output.leastSeen()) * perTerm;
    return mayBeNegative(edge.input) ? withFloor(wanted, Tolerance::any) : wanted;
}

Tolerance Tolerances::throughScaling(const Edge& edge) const {
    const bool divides = sensitivityOf(edge.node) == Sensitivity::Divides;
    Tolerance wanted = edge.result;
    if (divides && edge.slot + 1 >= std::min<std::size_t>(edge.node.inputs.size(), 2)) {
        wanted.absolute *= ratioOf(edge.input.reach(), edge.output.reach());
        if (edge.output.isOpenEnded && edge.input.source != Source::Learned && wanted.absolute < Tolerance::any)
            wanted.absolute = 0;
        wanted.tighten(withFloor(edge.fresh, 0));
        wanted.isDivisor = true;
        return wanted;
    }
    const ValueId otherId = edge.node.input(edge.slot == 0 ? 1 : 0);
    const ValueFacts& other = factsOf(otherId);
    if (otherId == edge.node.input(edge.slot) && !divides)
        return throughPower(edge);
    if (const double factor = other.peak(); factor > 0) {
        wanted.absolute *= divides ? other.reach() : 1 / other.reach();
        wanted.floor *= divides ? factor : 1 / factor;
    }
    // A frequency's error grows with the position that it multiplies.
    if (other.isOpenEnded && edge.input.source != Source::Learned && wanted.absolute < Tolerance::any)
        wanted.absolute = 0;
    return wanted;
}

Tolerance Tolerances::throughPower(const Edge& edge) const {
    const Node& node = edge.node;
    double exponent = node.is("Sqrt") ? 0.5 : 2;
    if (node.is("ReduceL2"))
        exponent = 1;
    else if (const Range* given = factsOf(node.input(1)).range(); node.is("Pow"))
        exponent = given ? given->min : 1;
    Tolerance wanted = edge.result;
    wanted.absolute *= ratioOf(edge.input.reach(), edge.output.reach());
    if (node.is("Pow") && edge.slot == 1)
        return withFloor(wanted, Tolerance::any);
    // A root lifts what is small, and a negative power makes it large.
    if (exponent < 1 && (exponent <= 0 || !wanted.mindsSmallElements()))
        wanted.tighten(withFloor(edge.fresh, exponent <= 0 ? 0 : edge.output.quantile(0.5) / 8));
    if (has(node, Trait::Reduces))
        wanted.floor = std::max(wanted.floor, edge.output.leastSeen());
    if (exponent > 0)
        wanted.floor = std::pow(wanted.floor, 1 / exponent);
    return wanted;
}

Tolerance Tolerances::throughProduct(const Edge& edge) const {
    const ValueFacts& data = factsOf(edge.node.input(0));
    const ValueFacts& weights = factsOf(edge.node.input(1));
    if (edge.output.source != Source::Learned && !isAnyOf(edge.node, {"STFT", "DFT"}))
        return throughScaling(edge);
    Tolerance wanted = edge.fresh;
    if (edge.result.mindsSmallElements() && data.profile && !mayBeNegative(data) && !mayBeNegative(weights)) {
        // Such as a filter bank over powers. Nothing cancels, so small results come from small inputs.
        wanted.asker = edge.result.asker;
        if (edge.slot == 0)
            wanted.floor = std::max(edge.result.floor, edge.output.leastSeen()) * ratioOf(1, weights.peak());
    } else if (edge.result.mindsSmallElements()) {
        // Such as a spectrum. Rounding its input spreads a noise over all bins, the quiet ones too.
        const double gain = ratioOf(edge.output.rootMeanSquare(), data.rootMeanSquare());
        const auto noiseAt = [&](double share) { return gain * data.quantile(share - 0.05, Zeros::LeaveOut); };
        const auto binsAt = [&](double share) { return edge.output.quantile(share + 0.05, Zeros::LeaveOut); };
        // Once a raw signal has shown such bins, those in its loudest frames count.
        const double quiet = std::clamp(m_rounding * edge.output.peak(), noiseAt(0.25) / 3, noiseAt(0.25));
        const bool hasQuietBins = binsAt(0.25) < quiet || binsAt(0.6) < noiseAt(0.6) / 3;
        const double noise = hasQuietBins && data.source != Source::Learned ? edge.output.peak() : noiseAt(0.25);
        wanted.relative *= std::min(1.0, ratioOf(std::max(edge.result.floor, binsAt(0.25)), noise));
    }
    // Single terms that are far larger than their sum have cancelled.
    const double term = data.quantile(0.45) * weights.quantile(0.45);
    wanted.relative *= std::min(1.0, ratioOf(std::max(edge.output.quantile(0.55), edge.output.rootMeanSquare()), term));
    return wanted;
}

Tolerance Tolerances::forCentring(const Edge& edge) const {
    const Range* range = edge.input.range();
    double spread = range && edge.slot == 0 ? (range->max - range->min) / 2 : 0;
    // Each raw feature has a deviation of its own.
    if (const Range* variance = factsOf(edge.node.input(4)).range();
        edge.node.is("BatchNormalization") && variance && edge.input.source == Source::Input)
        spread = std::min<double>(spread, 4 * std::sqrt(std::max(variance->min, 0.0F)));
    Tolerance wanted = edge.fresh;
    wanted.relative *= std::min(1.0, ratioOf(spread, edge.input.peak()));
    // The highest scores decide. The lowest may be masked, so their size says nothing.
    if (range && range->max > largeScore && has(edge.node, Trait::TakesMask))
        wanted.relative = std::min(wanted.relative, m_rounding * largeScore / range->max);
    return wanted;
}

Tolerance Tolerances::forSteps(const Edge& edge) const {
    if (edge.node.is("OneHot") && edge.slot == 2)
        return edge.result;
    // A learned value may fall on either side of a step in any precision. It counts only once it skips whole numbers.
    const double skipsNone = m_rounding * float16.largestExactInteger();
    const bool isLearned = std::ranges::any_of(
        present(edge.node.inputs), [&](ValueId operand) { return m_facts[operand].source == Source::Learned; });
    Tolerance wanted = withAbsolute(edge.fresh, isLearned ? skipsNone : 0);
    if (edge.node.is("Mod"))
        wanted.tighten(withFloor(edge.result, edge.slot == 1 ? 0 : Tolerance::any));
    return wanted;
}

Tolerance Tolerances::forCoordinates(const Edge& edge) const {
    if (edge.node.is("NonMaxSuppression"))
        return edge.slot == 0 ? withAbsolute(edge.fresh, 8 * samplingError) : ordinary();
    if (edge.slot != 1)
        return ordinary();
    if (!edge.node.is("GridSample"))
        return withAbsolute(edge.fresh, samplingError / floatAttribute(*edge.node.proto, "spatial_scale", 1));
    // The grid runs from -1 to 1 across the image. An open size counts as a large one.
    constexpr double largeImage = 4096;
    double pixels = 0;
    if (edge.node.hasInput(0))
        for (const Dim& dim : m_model.values[edge.node.input(0)].type.shape.value_or(Shape()) | std::views::drop(2))
            pixels = std::max(pixels, dim.isFixed() ? static_cast<double>(dim.size) : largeImage);
    Tolerance wanted = withAbsolute(edge.fresh, 2 * samplingError / (pixels > 0 ? pixels : largeImage));
    if (!edge.input.profile)
        wanted.relative = std::min(wanted.relative, wanted.absolute);
    return wanted;
}

Tolerance Tolerances::ofInput(NodeId id, std::size_t slot, const Tolerance& result) const {
    const Node& node = m_model.nodes[id];
    const Edge edge{.node = node,
                    .slot = slot,
                    .input = m_facts[node.inputs[slot]],
                    .output = factsOf(node.output(0)),
                    .result = result,
                    .fresh = {.relative = m_allowance, .asker = id}};
    const bool makesIntegers =
        node.output(0) != none<ValueId> && isInteger(m_model.values[node.output(0)].type.element);
    Tolerance wanted = edge.fresh;
    switch (sensitivityOf(node)) {
    case Sensitivity::Keeps: return has(node, Trait::Casts) && makesIntegers ? forSteps(edge) : result;
    case Sensitivity::Resamples: return slot == 0 ? result : withAbsolute(edge.fresh, 0);
    case Sensitivity::Sums: return throughSum(edge);
    case Sensitivity::Accumulates: return throughAccumulation(edge);
    case Sensitivity::Scales:
    case Sensitivity::Divides: return throughScaling(edge);
    case Sensitivity::Power: return throughPower(edge);
    case Sensitivity::Product: return throughProduct(edge);
    case Sensitivity::Centres: return forCentring(edge);
    case Sensitivity::Steps: return forSteps(edge);
    case Sensitivity::Locates: return forCoordinates(edge);
    case Sensitivity::Periodic: return withAbsolute(edge.fresh, m_allowance / 2);
    case Sensitivity::Logarithm: wanted.relative = std::min(m_allowance, result.absolute); return withFloor(wanted, 0);
    case Sensitivity::Exponential:
        // The input's absolute error is the result's relative one.
        if (const double factor = coarseness(node.output(0), result); factor > 1)
            wanted = {.absolute = m_rounding / factor, .relative = m_allowance, .asker = result.asker};
        return wanted;
    case Sensitivity::Pole:
        wanted.kind = RiskKind::Underflow;
        wanted.relative *= std::clamp(1 - edge.input.peak(), 0.0, 1.0);
        return wanted;
    case Sensitivity::Ordinary: break;
    }
    return ordinary();
}

} // namespace halfscope
