#include "core/risk/value_facts.h"

#include "core/model/protos.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// A longer constant is a weight, whose few tiny elements are only rounded.
constexpr std::uint64_t longestGuard = 8;
constexpr std::size_t mostCorners = 8;

/// A vector of frequencies belongs to a formula; a matrix was trained.
bool isMatrix(const Value& value) {
    return value.type.shape &&
           std::ranges::count_if(*value.type.shape, [](const Dim& dim) { return dim.size != 1; }) > 1;
}

/// Whether a product sums several features by weights, as against multiplying each position by each frequency.
bool weighsFeatures(const Model& model, const Node& product) {
    if (!product.hasInput(0) || !product.hasInput(1) || !model.values[product.input(1)].constant)
        return false;
    const Shape shape = model.values[product.input(0)].type.shape.value_or(Shape());
    return has(product, Trait::Convolves) ||
           (has(product, Trait::MultipliesMatrices) && (shape.empty() || shape.back().size != 1));
}

bool hasOpenSize(const Value& value) {
    return !value.type.elementCount();
}

bool continuesFormula(Sensitivity sensitivity) {
    using enum Sensitivity;
    return sensitivity != Ordinary && sensitivity != Centres && sensitivity != Periodic && sensitivity != Locates;
}

ValueFacts factsOfInteger(const Value& value) {
    const bool isKnown =
        value.constant || (value.elements && std::ranges::all_of(*value.elements, &ShapeElement::isKnown));
    if (isKnown)
        return {};
    // Booleans and bytes are exact in every format.
    if (!isInteger(value.type.element) || bitsOf(value.type.element) <= 8)
        return {.source = Source::Input};
    return {.source = Source::Counted, .isOpenEnded = true, .holdsIntegers = true};
}

/// The corners of a result, from those of its operands. An operand with none counts as zero.
std::vector<double> combineCorners(const Node& node, const FactsTable& facts) {
    const auto cornersOf = [&](std::size_t slot) {
        const bool hasSome = node.hasInput(slot) && !facts[node.input(slot)].corners.empty();
        return hasSome ? facts[node.input(slot)].corners : std::vector<double>{0};
    };
    std::vector<double> corners;
    for (const double left : cornersOf(0)) {
        for (const double right : cornersOf(1)) {
            if (isAnyOf(node, {"Add", "Sum", "Sub"}))
                corners.push_back(node.is("Sub") ? left - right : left + right);
            else if (isAnyOf(node, {"Mul", "Div"}))
                corners.push_back(node.is("Div") ? left / right : left * right);
            else if (isAnyOf(node, {"Sqrt", "Pow"}))
                corners.push_back(std::pow(left, node.is("Sqrt") ? 0.5 : right));
        }
    }
    return corners;
}

void tidy(std::vector<double>& corners) {
    std::erase_if(corners, [](double corner) { return corner == 0 || !std::isfinite(corner); });
    std::ranges::sort(corners, {}, [](double corner) { return std::abs(corner); });
    corners.erase(std::ranges::unique(corners).begin(), corners.end());
    corners.resize(std::min(corners.size(), mostCorners));
}

void absorb(ValueFacts& facts, const ValueFacts& ingredient, bool keepsElements) {
    facts.source = std::max(facts.source, ingredient.source);
    facts.isOpenEnded = facts.isOpenEnded || ingredient.isOpenEnded;
    if (keepsElements) {
        facts.holdsIntegers = facts.holdsIntegers || ingredient.holdsIntegers;
        facts.corners.insert(facts.corners.end(), ingredient.corners.begin(), ingredient.corners.end());
    }
}

ValueFacts factsOfResult(const Model& model, const Node& node, const FactsTable& facts) {
    const Sensitivity sensitivity = sensitivityOf(node);
    if (node.is("ConstantOfShape"))
        return {};
    const auto isConstant = [&](ValueId input) { return facts[input].source == Source::Constant; };
    if (!continuesFormula(sensitivity)) {
        const bool isTable =
            !has(node, Trait::Random) && node.bodies.empty() && std::ranges::all_of(present(node.inputs), isConstant);
        return {.source = isTable ? Source::Constant : Source::Learned};
    }
    ValueFacts result;
    std::vector<const ValueFacts*> operands;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        if (carriesData(model, node, slot) && (slot == 0 || sensitivity != Sensitivity::Resamples))
            absorb(result, *operands.emplace_back(&facts[node.inputs[slot]]), sensitivity == Sensitivity::Keeps);
    if (operands.empty())
        return result;
    if (sensitivity != Sensitivity::Keeps)
        result.corners = combineCorners(node, facts);
    else if (operands.size() == 1 && hasAny(node, {Trait::MovesData, Trait::Casts}))
        result.profile = operands.front()->profile;

    const auto isWhole = [](const ValueFacts* each) { return each->holdsIntegers || each->source == Source::Constant; };
    if (sensitivity == Sensitivity::Sums && result.source == Source::Counted)
        result.holdsIntegers = std::ranges::all_of(operands, isWhole);
    if (sensitivity == Sensitivity::Product && (result.source == Source::Learned || weighsFeatures(model, node)))
        return {.source = Source::Learned};
    if (isAnyOf(node, {"CumSum", "ReduceSum"}) && node.hasInput(0) && hasOpenSize(model.values[node.input(0)]))
        result.isOpenEnded = true;
    return result;
}

ValueFacts factsOf(const Model& model, const RangeTable& ranges, ValueId id, const FactsTable& facts) {
    const Value& value = model.values[id];
    if (!isFloat(value.type.element))
        return factsOfInteger(value);
    ValueFacts result;
    if (value.constant)
        result.source = isMatrix(value) ? Source::Learned : Source::Constant;
    else if (value.producer != none<NodeId>)
        result = factsOfResult(model, model.nodes[value.producer], facts);
    else
        result = {.source = Source::Input, .isOpenEnded = true};
    if (const std::optional<TensorProfile>& own = ranges.tensors[id]; own && own->range.hasFinite())
        result.profile = &*own;
    if (const onnx::TensorProto* fixed = sourceOfElements(model, id);
        fixed && result.profile && elementCountOf(*fixed) <= longestGuard)
        result.corners = {result.range()->min, result.range()->max, result.range()->smallest};
    tidy(result.corners);
    return result;
}

} // namespace

double ValueFacts::peak() const {
    if (profile)
        return profile->range.peak();
    return corners.empty() ? 0 : std::abs(corners.back());
}

double ValueFacts::reach() const {
    const double bulk = source == Source::Learned ? 2 * quantile(0.9) : 0;
    return bulk > 0 ? std::clamp(bulk, peak() / 8, peak()) : peak();
}

double ValueFacts::leastSeen() const {
    return peak() > 0 && profile ? profile->range.smallest : 0;
}

double ValueFacts::least() const {
    if (corners.empty())
        return leastSeen();
    return leastSeen() > 0 ? std::min(leastSeen(), std::abs(corners.front())) : std::abs(corners.front());
}

double ValueFacts::quantile(double share, Zeros counts) const {
    if (!profile)
        return 0;
    const Histogram& histogram = profile->exponents;
    const double zeros = counts == Zeros::Count ? static_cast<double>(profile->range.zero) : 0;
    double rest = (share * (zeros + static_cast<double>(histogram.total()))) - zeros;
    for (int index = 0; rest > 0 && index < std::ssize(histogram.counts); ++index) {
        const auto count = static_cast<double>(histogram.counts[index]);
        if (rest <= count)
            return std::max(leastSeen(), std::min(peak(), std::exp2(histogram.first + index + (rest / count))));
        rest -= count;
    }
    return 0;
}

double ValueFacts::rootMeanSquare() const {
    if (!profile || profile->exponents.counts.empty())
        return 0;
    double sum = 0;
    for (const auto& [exponent, count] : profile->exponents.byExponent())
        sum += static_cast<double>(count) * std::exp2((2 * exponent) + 1);
    return std::sqrt(sum / static_cast<double>(profile->exponents.total()));
}

std::vector<Handover> handoversOf(const Model& model, const Node& owner) {
    std::vector<Handover> handovers;
    const auto at = [](const std::vector<ValueId>& values, std::size_t index) {
        return index < values.size() ? values[index] : none<ValueId>;
    };
    // A Loop's body gives its condition first, and takes the number of the turn before that.
    const std::size_t shift = owner.is("Loop") ? 1 : 0;
    for (const GraphId id : has(owner, Trait::RunsBodies) ? owner.bodies : std::vector<GraphId>()) {
        const Graph& body = model.graphs[id];
        const std::int64_t carried = std::ssize(body.inputs) - intAttribute(*owner.proto, "num_scan_inputs", 0);
        for (std::size_t slot = 2 * shift; slot < body.inputs.size(); ++slot) {
            handovers.push_back({owner.input(slot), body.inputs[slot]});
            if (std::cmp_less(slot, carried))
                handovers.push_back({at(body.outputs, slot - shift), body.inputs[slot], true});
        }
        for (std::size_t slot = 0; slot < owner.outputs.size(); ++slot)
            handovers.push_back({at(body.outputs, slot + shift), owner.outputs[slot]});
    }
    std::erase_if(handovers,
                  [](const Handover& each) { return each.from == none<ValueId> || each.to == none<ValueId>; });
    return handovers;
}

int sweepsFor(const Model& model) {
    return std::ranges::any_of(model.nodes, [](const Node& node) { return isAnyOf(node, {"Loop", "Scan"}); }) ? 2 : 1;
}

FactsTable gatherFacts(const Model& model, const RangeTable& ranges) {
    std::unordered_multimap<ValueId, Handover> arrivals;
    for (const Node& node : model.nodes)
        if (!node.bodies.empty())
            for (const Handover& handover : handoversOf(model, node))
                arrivals.emplace(handover.to, handover);

    // Ids ascend along the data flow, and a body's values come before its owner's results.
    FactsTable facts(model.values.size());
    for (int sweep = sweepsFor(model); sweep > 0; --sweep) {
        for (const ValueId id : model.values.ids()) {
            ValueFacts found = factsOf(model, ranges, id, facts);
            const auto [first, last] = arrivals.equal_range(id);
            if (first != last && isFloat(model.values[id].type.element))
                found = {.profile = found.profile};
            for (const Handover& handover : std::ranges::subrange(first, last) | std::views::values) {
                absorb(found, facts[handover.from], true);
                found.isOpenEnded = found.isOpenEnded || handover.startsNextTurn;
            }
            tidy(found.corners);
            facts[id] = std::move(found);
        }
    }
    return facts;
}

} // namespace halfscope
