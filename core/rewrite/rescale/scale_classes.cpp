#include "core/rewrite/rescale/scale_classes.h"

#include "core/model/protos.h"

namespace halfscope {
namespace {

using Term = ScaleClasses::Term;

/// Higher powers would soon leave float32's range.
constexpr int largestFactor = 4;

Term scaled(Term term, int times) {
    constexpr std::int64_t hopeless = 1 << 20; // A class with such a factor is never scaled.
    return {term.unknown, static_cast<int>(std::clamp(std::int64_t{term.factor} * times, -hopeless, hopeless))};
}

} // namespace

ScaleClasses::ScaleClasses(const Model& model, const ScaleLaws& laws, const IdVector<ValueId, float>& peaks)
    : m_model(model) {
    for (std::size_t unknown = 0; unknown < model.values.size(); ++unknown)
        m_links.push_back({unknown, 1});
    for (const Operand& operand : laws.unscaled)
        if (!isWeight(operand))
            equate(termOf(operand), {});
    for (const ScaleLaws::Multiple& law : laws.multiples) {
        enter(law.result);
        enter(law.base);
        equate(termOf(law.result), scaled(termOf(law.base), law.times));
    }

    std::vector<ScaleLaws::Product> open;
    for (const ScaleLaws::Product& law : laws.products) {
        if (law.sign > 0 && isWeight(law.second) != isWeight(law.first)) {
            const bool isSecond = isWeight(law.second);
            addBridge({.weight = isSecond ? law.second : law.first,
                       .from = isSecond ? law.first : law.second,
                       .to = law.result});
        } else {
            open.push_back(law);
        }
    }
    // Settling one product often settles the next, so a guess is made only when none is left that settles itself.
    while (std::erase_if(open, [&](const ScaleLaws::Product& law) { return settle(law); }) > 0) {
    }
    for (const ScaleLaws::Product& law : open) {
        if (settle(law))
            continue;
        equate(termOf(peaks[law.first.value] < peaks[law.second.value] ? law.first : law.second), {});
        settle(law);
    }
    // The solver takes only plain differences.
    for (const Bridge& bridge : m_bridges)
        for (const Operand& end : {bridge.from, bridge.to})
            if (termOf(end).factor != 1)
                equate(termOf(end), {});
}

bool ScaleClasses::isScalable(const Operand& operand) const {
    const Value& value = m_model.values[operand.value];
    if (!value.type.isTensorOf(ElementType::Float32))
        return false;
    return !value.constant || (!value.canBeFed && operand.use.node != none<NodeId>);
}

bool ScaleClasses::isWeight(const Operand& operand) const {
    return isScalable(operand) && m_model.values[operand.value].constant != nullptr;
}

void ScaleClasses::enter(const Operand& operand) {
    if (isWeight(operand) && m_unknownOfUse.try_emplace({operand.use.node, operand.use.slot}, m_links.size()).second) {
        m_links.push_back({m_links.size(), 1});
        m_constantUses.push_back(operand);
    }
}

Term ScaleClasses::termOf(const Operand& operand) const {
    if (!isScalable(operand))
        return {};
    auto start = static_cast<std::size_t>(operand.value);
    if (isWeight(operand)) {
        const auto found = m_unknownOfUse.find({operand.use.node, operand.use.slot});
        if (found == m_unknownOfUse.end())
            return {};
        start = found->second;
    }
    Term term{start, 1};
    while (term.factor != 0 && m_links[term.unknown] != Term{term.unknown, 1})
        term = scaled(m_links[term.unknown], term.factor);
    return m_links[start] = term.factor == 0 ? Term() : term;
}

void ScaleClasses::equate(Term first, Term second) {
    if (first == second)
        return;
    const bool areApart = first.factor != 0 && second.factor != 0 && first.unknown != second.unknown;
    // The root is a stream, and not its square or reciprocal: the unknown that the other is a multiple of, or the
    // earlier.
    if (std::pair(std::abs(first.factor), first.unknown) > std::pair(std::abs(second.factor), second.unknown))
        std::swap(first, second);
    if (areApart && second.factor % first.factor == 0 && std::abs(second.factor) <= largestFactor) {
        if (std::abs(first.factor) == std::abs(second.factor))
            m_links[second.unknown] = {first.unknown, first.factor / second.factor};
        else
            m_links[first.unknown] = {second.unknown, second.factor / first.factor};
        return;
    }
    for (const Term& term : {first, second})
        if (term.factor != 0)
            m_links[term.unknown] = {};
}

bool ScaleClasses::settle(const ScaleLaws::Product& product) {
    const Term first = termOf(product.first);
    const Term second = scaled(termOf(product.second), product.sign);
    if (first.factor != 0 && second.factor != 0 && first.unknown != second.unknown)
        return false;
    equate(termOf(product.result), {first.factor == 0 ? second.unknown : first.unknown, first.factor + second.factor});
    return true;
}

void ScaleClasses::addBridge(const Bridge& bridge) {
    constexpr std::uint64_t largestToCopy = 1 << 16;
    m_bridges.push_back(bridge);
    if (byteSizeOf(*m_model.values[bridge.weight.value].constant) <= largestToCopy)
        return;
    // The uses of a shared weight, as in the two branches of a merged decoder, then need only one scaled copy.
    const Bridge& first = m_firstBridgeOf.try_emplace(bridge.weight.value, bridge).first->second;
    equate(termOf(first.from), termOf(bridge.from));
    equate(termOf(first.to), termOf(bridge.to));
}

} // namespace halfscope
