#pragma once

// What operators do to values. Which types they accept comes from their schemas, never from here.

#include "core/model/model.h"

#include <initializer_list>

namespace halfscope {

inline constexpr std::string_view microsoftDomain = "com.microsoft";

/// How an operator is coloured, from the lightest work to the weightiest.
enum class OpFamily : std::uint8_t { Other, Movement, Arithmetic, Activation, Normalization, Product, Convolution };

enum class Trait : std::uint8_t {
    // Which elements come out
    MovesData,      ///< Its outputs hold only elements of its inputs, unchanged.
    Reshapes,       ///< It hands on its input's buffer under another shape.
    Scatters,       ///< It writes some elements into a copy of a tensor, and may combine them with those there.
    ReadsOnlyShape, ///< It does not look at its input's elements.
    Casts,
    Pointwise,  ///< Each element of its result comes from that of its first input.
    Broadcasts, ///< Each comes from those of all its inputs, which broadcast to one shape.
    KeepsShape, ///< Its result has its first input's shape. Only for the runtime's own, whose inference we lack.
    Random,

    // What it computes
    Adds,
    Multiplies,
    Selects, ///< The least or the greatest of its operands.
    Reduces,
    Convolves,
    MultipliesMatrices,
    Recurs,
    Attends,
    TakesMask, ///< Hugely negative scores drop out of its result.

    // How its kernel works
    Costly,          ///< An element takes an exponential, a root or the like.
    Fused,           ///< A standard operator that does the work of many, as all of the runtime's own do.
    HidesSum,        ///< Its result is made from a sum that is larger, and is kept in the tensor's type.
    AddsOperands,    ///< It sums whole tensors in their type before it normalizes them.
    SkipNorm,        ///< A layer or RMS norm of a sum, whose squares some releases add up in half precision.
    DividesByOwnSum, ///< An overflow in that sum leaves only zeros.
    GivesStatistics, ///< Its further outputs are float32, whatever its input is.
    RunsBodies,      ///< Its outputs are those of its bodies.
    SetsOwnType,     ///< An attribute or a body sets its result's type, in a way that the export can change.
    UnreliableInHalf,
};

/// How an error in an operator's inputs shows in its result. core/risk/tolerance.cpp has the rule for each.
enum class Sensitivity : std::uint8_t {
    Ordinary,    ///< It asks nothing special of its inputs, and its result is approximate.
    Keeps,       ///< It hands elements on. All that move data do.
    Resamples,   ///< The same, by scales that must be exact.
    Sums,        ///< Of a few operands, which may cancel.
    Accumulates, ///< Along an axis.
    Scales,
    Divides,
    Power,
    Logarithm,
    Exponential,
    Product, ///< Many products, summed.
    Centres, ///< It takes off a mean.
    Periodic,
    Steps,   ///< It rounds, compares or counts.
    Locates, ///< It reads coordinates.
    Pole,    ///< It grows without bound as its input nears 1.
};

/// A set of small numbers or enumerators.
template <typename Item>
class SmallSet {
public:
    constexpr SmallSet(std::initializer_list<Item> items = {}) {
        for (const Item item : items)
            m_bits |= std::uint64_t{1} << static_cast<unsigned>(item);
    }

    [[nodiscard]] constexpr bool contains(Item item) const {
        const auto bit = static_cast<std::size_t>(item);
        return bit < 64 && (m_bits >> bit & 1) != 0;
    }
    [[nodiscard]] constexpr bool overlaps(SmallSet other) const { return (m_bits & other.m_bits) != 0; }

private:
    std::uint64_t m_bits = 0;
};

/// One row of the table in op_table.cpp.
struct OpInfo {
    std::string_view op; ///< Empty for an operator with no row, of which nothing is assumed.
    OpFamily family = OpFamily::Other;
    SmallSet<Trait> traits;
    Sensitivity sensitivity = Sensitivity::Ordinary;
    /// The schema allows half precision there, but runtimes read float32.
    SmallSet<std::size_t> float32Inputs;
};

const OpInfo& infoOf(std::string_view domain, std::string_view op);

inline const OpInfo& infoOf(const Node& node) {
    return infoOf(node.domain, node.op);
}

inline bool has(const Node& node, Trait trait) {
    return infoOf(node).traits.contains(trait);
}

inline bool hasAny(const Node& node, SmallSet<Trait> traits) {
    return infoOf(node).traits.overlaps(traits);
}

} // namespace halfscope
