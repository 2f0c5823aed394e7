#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/risk/risk_rules.h"

namespace halfscope {
namespace {

/// Where a format stops serving small numbers.
struct SmallEnd {
    explicit SmallEnd(const HalfFormat& format)
        : barelyKept(16 * format.smallest()), dwarfsTheLoss(1024 * format.smallest()),
          roundsToOne(1 - (0.5F / format.largestExactInteger())), m_format(format) {}

    [[nodiscard]] std::uint64_t vanishing(const Range& range) const {
        return m_format.element == ElementType::Float16 ? range.vanishing
                                                        : std::uint64_t{range.smallest < m_format.smallest()};
    }

    /// Below this, fewer than five bits of a number are kept. In float16, the usual epsilon of 1e-6 is just above.
    float barelyKept;
    /// Next to a peak this large, what vanishes is less than the peak's own rounding error.
    float dwarfsTheLoss;
    float roundsToOne;

private:
    const HalfFormat& m_format;
};

/// A longer constant is a weight, whose few tiny elements are only rounded.
constexpr std::uint64_t longestGuard = 8;

bool cannotTakeZero(const Node& node, std::size_t slot, const RangeTable& ranges) {
    if (node.is("Pow")) { // A root or a reciprocal.
        const Range* exponent = ranges.find(node.input(1));
        return slot == 0 && exponent && exponent->min < 1;
    }
    return slot == 1 ? isAnyOf(node, {"Div", "Mod", "QuantizeLinear"})
                     : slot == 0 && isAnyOf(node, {"Sqrt", "Log", "Reciprocal"});
}

bool keepsValues(const Node& node) {
    return hasAny(node, {Trait::MovesData, Trait::Scatters, Trait::Casts, Trait::KeepsMagnitude});
}

/// Its result is the guard wherever its other operand is zero.
bool appliesGuard(const Node& node) {
    return keepsValues(node) || hasAny(node, {Trait::Adds, Trait::Selects}) || isAnyOf(node, {"Clip", "Sqrt"});
}

/// The values that reach a divisor, root or logarithm through nodes that `passesOn` accepts.
IdVector<ValueId, bool> reachingDivisor(const Model& model, const RangeTable& ranges, bool (*passesOn)(const Node&)) {
    IdVector<ValueId, bool> reaches(model.values.size());
    for (const Node& node : model.nodes | std::views::reverse) {
        const bool leadsOn = passesOn(node) && std::ranges::any_of(present(node.outputs),
                                                                   [&](ValueId output) { return reaches[output]; });
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (carriesData(model, node, slot) && (leadsOn || cannotTakeZero(node, slot, ranges)))
                reaches[node.inputs[slot]] = true;
    }
    return reaches;
}

bool isMostlyLost(const Range& range, bool isConstant, const SmallEnd& end) {
    const bool mostVanish = end.vanishing(range) * 2 > range.count - range.zero;
    return (range.peak() > 0 && range.peak() < end.barelyKept) ||
           (mostVanish && (isConstant || range.peak() < end.dwarfsTheLoss));
}

/// Notes the node, and the products and means that lead to it: rounding any of them loses the same bits.
void noteWithOperands(const Model& model, NodeId id, const Risk& risk, Risks& risks, int stepsLeft = 3) {
    risks.note(id, risk);
    const Node& node = model.nodes[id];
    const bool leadsOn = keepsValues(node) || isAnyOf(node, {"Sub", "Atanh", "Mul", "Pow", "ReduceMean", "ReduceSum"});
    for (const ValueId input : present(node.inputs))
        if (const NodeId producer = model.values[input].producer;
            leadsOn && stepsLeft > 0 && producer != none<NodeId> && isFloat32(model, input) && !isFixed(model, input))
            noteWithOperands(model, producer, {risk.kind, true, input, risk.magnitude}, risks, stepsLeft - 1);
}

/// Differences that must stay above zero, but are smaller than the rounding of their operands: log(1 - p), E[x²] -
/// E[x]².
void findCancellations(const Model& model, const RangeTable& ranges, const IdVector<ValueId, bool>& guardsDivisor,
                       Risks& risks) {
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        const Range* first = ranges.find(node.input(0));
        const Range* second = ranges.find(node.input(1));
        const Range* result = ranges.find(node.output(0));
        if (!first || !result || !isFloat32(model, node.output(0)))
            continue;
        const bool mustStayPositive = node.is("Sub") && second && guardsDivisor[node.output(0)] && result->min > 0;
        if (!mustStayPositive && !node.is("Atanh"))
            continue;
        const float gap = mustStayPositive ? result->min : 1 - first->peak();
        const float operands = mustStayPositive ? std::min(first->peak(), second->peak()) : 1;
        if (gap > 0 && gap < 2 * operands / risks.format->largestExactInteger())
            noteWithOperands(model, id, {RiskKind::Underflow, true, node.output(0), gap}, risks);
    }
}

} // namespace

void findUnderflows(const Model& model, const RangeTable& ranges, Risks& risks) {
    const SmallEnd end(*risks.format);
    const IdVector<ValueId, bool> guardsDivisor = reachingDivisor(model, ranges, appliesGuard);
    const IdVector<ValueId, bool> isDivisor = reachingDivisor(model, ranges, keepsValues);
    findCancellations(model, ranges, guardsDivisor, risks);
    // The tiny magnitude that each value must keep, or zero.
    IdVector<ValueId, float> guard(model.values.size());
    IdVector<ValueId, float> lost(model.values.size());
    for (const ValueId id : model.values.ids()) {
        if (!isFloat32(model, id))
            continue;
        const Value& value = model.values[id];
        const Range* range = ranges.find(id);
        const bool isConstant = isFixed(model, id);
        if (range && (isMostlyLost(*range, isConstant, end) || (end.vanishing(*range) > 0 && isDivisor[id])))
            lost[id] = range->smallest;
        if (isConstant && range && guardsDivisor[id] &&
            (lost[id] > 0 || (end.vanishing(*range) > 0 && range->count <= longestGuard)))
            guard[id] = range->smallest;

        // A bound just below 1 guards log(1 - p), and would round to 1.
        if (isConstant && range && guardsDivisor[id] && range->count == 1 && range->max < 1 &&
            range->max >= end.roundsToOne)
            guard[id] = 1 - range->max;

        if (!isConstant && value.producer != none<NodeId>) {
            const Node& producer = model.nodes[value.producer];
            for (const ValueId input : present(producer.inputs)) {
                const float passed = producer.is("Sqrt") ? std::sqrt(guard[input]) : guard[input];
                if (guardsDivisor[id] && appliesGuard(producer) && (passed < end.barelyKept || !producer.is("Sqrt")))
                    guard[id] = std::max(guard[id], passed);
                if (!range && keepsValues(producer))
                    lost[id] = std::max(lost[id], lost[input]);
            }
        }

        const Risk risk{RiskKind::Underflow, true, id, guard[id] > 0 ? guard[id] : lost[id]};
        if (risk.magnitude == 0)
            continue;
        if (value.producer != none<NodeId>)
            risks.note(value.producer, risk);
        for (const Use& use : value.uses)
            if (carriesData(model, model.nodes[use.node], use.slot))
                risks.note(use.node, risk);
    }
}

} // namespace halfscope
