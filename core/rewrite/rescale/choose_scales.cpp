#include "core/rewrite/rescale/choose_scales.h"

#include "core/model/half_format.h"
#include "core/rewrite/rescale/scale_classes.h"

namespace halfscope {
namespace {

/// Inputs that the profile has not seen may make a stream this many times larger.
constexpr double headroom = 16;
constexpr int mostExponent = 24;
/// How low a median may be pushed, as powers of two. Float16 loses digits below 2^-14, and an activation may turn out
/// smaller than it was in the profile.
constexpr int lowestActivationMedian = -10;
constexpr int lowestWeightMedian = -13;
/// Scaling is exact only while nothing comes near the ends of float32.
constexpr int lowestExact = -100;

int exponentToFit(double peak, double limit) {
    return static_cast<int>(std::ceil(std::log2(std::max(peak, 1e-30) / limit)));
}

/// As a power of two. Nothing for a tensor that was not measured, or is all zero.
std::optional<int> medianOf(const std::optional<TensorProfile>& tensor) {
    if (!tensor)
        return {};
    std::uint64_t passed = 0;
    for (const auto& [exponent, count] : tensor->exponents.byExponent()) {
        passed += count;
        if (2 * passed >= tensor->exponents.total())
            return exponent;
    }
    return {};
}

/// How far a tensor can be scaled down before its median falls below 2^lowest.
int roomBelow(const std::optional<TensorProfile>& tensor, int lowest) {
    if (const std::optional<int> median = medianOf(tensor))
        return std::clamp(*median - lowest, 0, mostExponent);
    return tensor && tensor->range.peak() == 0 ? mostExponent : 0;
}

/// For a tensor that is only added to a larger one, by how many bits that is larger. The sum rounds those away, so the
/// tensor may as well lose them at once.
IdVector<ValueId, int> findDrownedBits(const Model& model, const RangeTable& ranges) {
    IdVector<ValueId, int> drowned(model.values.size());
    for (const Node& node : model.nodes | std::views::reverse) {
        const bool isSum = (node.is("Add") || node.op == "BiasAdd") && node.output(0) != none<ValueId>;
        std::optional<int> largest;
        for (const ValueId term : summedInputsOf(node))
            if (!model.values[term].constant)
                largest = std::max(largest, medianOf(ranges.tensors[term]));
        for (const ValueId term : summedInputsOf(node)) {
            const std::optional<int> own = medianOf(ranges.tensors[term]);
            if (own && largest && model.values[term].uses.size() == 1 && !model.values[term].isGraphOutput)
                drowned[term] = *largest - *own + (isSum ? drowned[node.output(0)] : 0);
        }
    }
    return drowned;
}

class ScaleChooser {
public:
    ScaleChooser(const Model& model, const RangeTable& ranges, const ScaleLaws& laws)
        : m_model(model), m_ranges(ranges), m_peaks(findPeaks(model, ranges)),
          m_drowned(findDrownedBits(model, ranges)), m_classes(model, laws, m_peaks),
          m_most(m_classes.unknownCount(), mostExponent), m_chosen(m_classes.unknownCount(), 0) {}

    Scales run() {
        limitBySmallValues();
        while (lowerLimitsAcrossBridges()) {
        }
        chooseByPeaks();
        while (raiseAcrossBridges()) {
        }
        return collect();
    }

private:
    static IdVector<ValueId, float> findPeaks(const Model& model, const RangeTable& ranges) {
        IdVector<ValueId, float> peaks(model.values.size());
        for (const ValueId id : model.values.ids())
            if (const Range* range = ranges.find(id))
                peaks[id] = range->peak();
        return peaks;
    }

    [[nodiscard]] int exponentIn(const std::vector<int>& unknowns, const Operand& operand) const {
        const ScaleClasses::Term term = m_classes.termOf(operand);
        return term.factor == 0 ? 0 : term.factor * unknowns[term.unknown];
    }

    void limit(const Operand& operand, int most) {
        if (const ScaleClasses::Term term = m_classes.termOf(operand); term.factor != 0)
            m_most[term.unknown] = std::min(m_most[term.unknown], std::max(most, 0) / std::abs(term.factor));
    }

    void limitBySmallValues() {
        for (const ValueId id : activationsOf(m_model)) {
            const std::optional<TensorProfile>& tensor = m_ranges.tensors[id];
            const int factor = m_classes.termOf({id}).factor;
            limit({id}, 2 * mostExponent);
            // The squares and reciprocals inside a spelled-out norm may stay float32.
            if (tensor && factor == 1)
                limit({id}, roomBelow(tensor, lowestActivationMedian - m_drowned[id]));
            else if (tensor && factor > 1)
                limit({id}, std::ilogb(std::max(m_peaks[id], 1e-30F)) - (lowestExact / 2));
        }
        // A bias may vanish, since its error is small beside the sum. An embedding is covered by the rows read from it.
        for (const Operand& use : m_classes.constantUses()) {
            const Range* range = m_ranges.find(use.value);
            if (range && std::isfinite(range->smallest))
                limit(use, std::ilogb(range->smallest) - lowestExact);
        }
    }

    /// The least and the most by which a bridge's weight can be scaled down.
    [[nodiscard]] std::pair<int, int> boundsOf(const ScaleClasses::Bridge& bridge) const {
        const std::optional<TensorProfile>& weight = m_ranges.tensors[bridge.weight.value];
        if (!weight)
            return {0, 0};
        return {std::clamp(exponentToFit(weight->range.peak(), halfLimit), -mostExponent, 0),
                roomBelow(weight, lowestWeightMedian - m_drowned[bridge.to.value])};
    }

    /// Afterwards the limits themselves would be a solution, so no raising can pass them.
    bool lowerLimitsAcrossBridges() {
        bool hasChanged = false;
        for (const ScaleClasses::Bridge& bridge : m_classes.bridges()) {
            const auto [least, most] = boundsOf(bridge);
            const int from = exponentIn(m_most, bridge.from);
            const int to = exponentIn(m_most, bridge.to);
            limit(bridge.to, from + most);
            limit(bridge.from, to - least);
            hasChanged = hasChanged || to - from > most || to - from < least;
        }
        return hasChanged;
    }

    void raise(const Operand& operand, int least) {
        if (const ScaleClasses::Term term = m_classes.termOf(operand); term.factor == 1)
            m_chosen[term.unknown] = std::max(m_chosen[term.unknown], least);
    }

    void chooseByPeaks() {
        for (const ValueId id : activationsOf(m_model)) {
            const int most = exponentIn(m_most, {id});
            // What cannot be made to fit, such as a mask, stays float32 and asks for nothing.
            if (exponentToFit(m_peaks[id], float16.defaultThreshold) <= most)
                raise({id}, std::min(most, exponentToFit(m_peaks[id], halfLimit / headroom)));
        }
    }

    bool raiseAcrossBridges() {
        bool hasChanged = false;
        for (const ScaleClasses::Bridge& bridge : m_classes.bridges()) {
            const auto [least, most] = boundsOf(bridge);
            const int from = exponentIn(m_chosen, bridge.from);
            const int to = exponentIn(m_chosen, bridge.to);
            raise(bridge.from, to - most);
            raise(bridge.to, from + least);
            hasChanged = hasChanged || to - from > most || to - from < least;
        }
        return hasChanged;
    }

    [[nodiscard]] Scales collect() const {
        Scales scales{IdVector<ValueId, int>(m_model.values.size())};
        std::map<std::size_t, std::pair<ValueId, std::size_t>> streams;
        for (const ValueId id : activationsOf(m_model)) {
            scales.ofActivation[id] = exponentIn(m_chosen, {id});
            const ScaleClasses::Term term = m_classes.termOf({id});
            if (scales.ofActivation[id] == 0 || term.factor != 1)
                continue;
            auto& [largest, count] = streams.try_emplace(term.unknown, id, 0).first->second;
            largest = m_peaks[id] > m_peaks[largest] ? id : largest;
            ++count;
        }
        std::ranges::copy(std::views::values(streams), std::back_inserter(scales.streams));
        for (const Operand& use : m_classes.constantUses())
            scales.ofConstants.push_back({use, exponentIn(m_chosen, use)});
        for (const ScaleClasses::Bridge& bridge : m_classes.bridges())
            scales.ofConstants.push_back(
                {bridge.weight, exponentIn(m_chosen, bridge.to) - exponentIn(m_chosen, bridge.from)});
        std::erase_if(scales.ofConstants, [](const Scales::OfConstant& each) { return each.exponent == 0; });
        return scales;
    }

    const Model& m_model;
    const RangeTable& m_ranges;
    IdVector<ValueId, float> m_peaks;
    IdVector<ValueId, int> m_drowned;
    ScaleClasses m_classes;
    std::vector<int> m_most; ///< Like `m_chosen`, by unknown.
    std::vector<int> m_chosen;
};

} // namespace

Scales chooseScales(const Model& model, const RangeTable& ranges, const ScaleLaws& laws) {
    return ScaleChooser(model, ranges, laws).run();
}

} // namespace halfscope
