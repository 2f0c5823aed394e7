#include "core/ops/op_traits.h"
#include "core/risk/risk_rules.h"

namespace halfscope {
namespace {

/// Up to this angle, rounding it costs no more than a few roundings of the sine itself.
constexpr float largestSafePhase = 8;

/// Where a value comes from. Learned values are approximate by nature; the others follow a formula.
enum class Source : std::uint8_t { Formula, Integers, Learned };

bool isArithmetic(const Node& node) {
    using enum Trait;
    return hasAny(node, {MovesData, Scatters, Casts, KeepsMagnitude, Adds, Multiplies, Selects, Truncates, Calculates});
}

/// A vector of frequencies belongs to a formula; a matrix was trained.
bool isMatrix(const Value& value) {
    return value.type.shape &&
           std::ranges::count_if(*value.type.shape, [](const Dim& dim) { return dim.size != 1; }) > 1;
}

IdVector<ValueId, Source> findSources(const Model& model) {
    IdVector<ValueId, Source> sources(model.values.size());
    for (const ValueId id : model.values.ids()) {
        const Value& value = model.values[id];
        if (!isFloat(value.type.element))
            sources[id] =
                isInteger(value.type.element) && bitsOf(value.type.element) > 8 ? Source::Integers : Source::Formula;
        else if (value.constant)
            sources[id] = isMatrix(value) ? Source::Learned : Source::Formula;
        else if (value.producer == none<NodeId>)
            sources[id] = Source::Formula;
        else if (const Node& node = model.nodes[value.producer]; !isArithmetic(node))
            sources[id] = Source::Learned;
        else
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
                if (carriesData(model, node, slot) && !node.is("ConstantOfShape"))
                    sources[id] = std::max(sources[id], sources[node.inputs[slot]]);
    }
    return sources;
}

/// Whether a small change of input `slot` changes the node's result by much.
bool needsExactInput(const Model& model, const Node& node, std::size_t slot, Source source, const Range* range,
                     const HalfFormat& format) {
    if (has(node, Trait::Periodic))
        return range ? range->peak() > largestSafePhase : source != Source::Learned;
    if (node.is("OneHot"))
        return slot < 2;
    const bool isLarge = range && range->peak() > format.largestExactInteger();
    // A learned value is no count, however large it is.
    if (source != Source::Integers &&
        (!isLarge || (source == Source::Learned && range->peak() <= float16.largestExactInteger())))
        return false;
    if (has(node, Trait::Compares))
        return !range || isLarge;
    if (node.is("Sub")) // A distance between positions.
        return isLarge && source == Source::Integers;
    const bool truncates =
        node.is("Cast") && node.output(0) != none<ValueId> && isInteger(model.values[node.output(0)].type.element);
    return slot == 0 && (truncates || has(node, Trait::Truncates));
}

/// Resize may itself be float16, since these inputs keep their own type.
bool steersShape(const Node& node, std::size_t slot) {
    return node.is("Range") || (slot > 0 && isAnyOf(node, {"Resize", "Upsample"}));
}

} // namespace

void findExactValues(const Model& model, const RangeTable& ranges, Risks& risks) {
    const IdVector<ValueId, Source> sources = findSources(model);
    IdVector<ValueId, bool> mustBeExact(model.values.size());
    const auto note = [&](NodeId node, ValueId value) {
        const Range* range = ranges.find(value);
        risks.note(node, {RiskKind::ExactValue, true, value, range ? range->peak() : 0});
    };
    for (const NodeId id : model.nodes.ids() | std::views::reverse) {
        const Node& node = model.nodes[id];
        bool isExact = false;
        for (const ValueId output : present(node.outputs)) {
            if (mustBeExact[output] && !model.values[output].constant) {
                note(id, output);
                isExact = sources[output] != Source::Learned || movesData(node);
            }
        }
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            if (!isFloat32(model, input) || !carriesData(model, node, slot))
                continue;
            const bool isSensitive =
                needsExactInput(model, node, slot, sources[input], ranges.find(input), *risks.format);
            if (isSensitive)
                note(id, input);

            mustBeExact[input] = mustBeExact[input] || isExact || isSensitive || steersShape(node, slot);
        }
    }
}

} // namespace halfscope
