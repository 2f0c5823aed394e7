#pragma once

#include "core/compare/change_groups.h"
#include "core/compare/item_links.h"
#include "core/compare/parting.h"
#include "ui/graph/marks.h"

namespace halfscope::ui {

struct Analysis;

/// A difference, with all that the page shows of it. Arrays have the left side first.
struct Comparison {
    DifferencePtr difference;
    std::vector<ChangeGroup> groups;
    std::array<OutlinePtr, 2> outlines;
    std::array<ItemLinks, 2> links;

    /// `parting` may be null.
    [[nodiscard]] Marks marksOf(std::size_t side, const Parting* parting) const;
    /// How one node differs, in a line.
    [[nodiscard]] std::string describe(std::size_t side, NodeId node) const;
};

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// If `isPlanned`, the right side draws what its own source would be exported as, and the left draws that source.
Result<ComparisonPtr> makeComparison(const Analysis& left, const Analysis& right, bool isPlanned,
                                     const JobContext& job);

Swatch swatchOf(Change change);
Swatch partingSwatch();
Swatch growthSwatch();

} // namespace halfscope::ui
