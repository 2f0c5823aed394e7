#pragma once

// What is known of each value before anything is asked of it: where it comes from, and how large it can be.

#include "core/ranges/range_table.h"

namespace halfscope {

/// A value has the last of these that any of its ingredients has.
enum class Source : std::uint8_t {
    Constant,
    Input,   ///< A formula of the model's float inputs.
    Counted, ///< A formula of sizes, positions or ids.
    Learned  ///< It has passed through weights or an activation, and is approximate by nature.
};

enum class Zeros : std::uint8_t { Count, LeaveOut };

struct ValueFacts {
    Source source = Source::Constant;
    /// A later input can make it larger than a profile saw: it grows with a length, an index or a raw input.
    bool isOpenEnded = false;
    /// Some of its elements are integers that were cast, such as ids.
    bool holdsIntegers = false;
    /// What constants make of it where all else is zero or clipped, such as an epsilon. Samples seldom reach these.
    std::vector<double> corners;
    /// Its own, or that of the value which was only moved into it. Null if there is none.
    const TensorProfile* profile = nullptr;

    [[nodiscard]] const Range* range() const { return profile ? &profile->range : nullptr; }
    /// The largest magnitude that was seen. Zero if none was.
    [[nodiscard]] double peak() const;
    /// What the larger elements reach. A learned value has outliers, whose errors alone do not spoil it.
    [[nodiscard]] double reach() const;
    /// The least magnitude that was seen and is not zero. Zero if none was.
    [[nodiscard]] double leastSeen() const;
    /// The least magnitude that was seen or is a corner. Zero if there is neither.
    [[nodiscard]] double least() const;
    /// The magnitude below which this share of the elements lies. Zero if that is not known.
    [[nodiscard]] double quantile(double share, Zeros counts = Zeros::Count) const;
    /// Of the elements that are not zero.
    [[nodiscard]] double rootMeanSquare() const;
};

using FactsTable = IdVector<ValueId, ValueFacts>;

FactsTable gatherFacts(const Model& model, const RangeTable& ranges);

/// A value that an If, Loop or Scan hands on unchanged: into a body, out of it, or to its next turn.
struct Handover {
    ValueId from;
    ValueId to;
    bool startsNextTurn = false;
};

std::vector<Handover> handoversOf(const Model& model, const Node& owner);

/// How often an analysis must pass over the graph, so that what a loop carries gets around once.
int sweepsFor(const Model& model);

} // namespace halfscope
