#pragma once

// The one step of a layout that Graphviz does: it orders the nodes of each row, and moves them so that edges run
// straight.

#include "core/base/result.h"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace halfscope {

/// A connected graph whose edges all lead from one row to the next. Lengths are whole pixels.
struct RowGraph {
    static constexpr int gap = 14;

    /// A box, a port, or a long edge on its way through a row.
    struct Stop {
        int row = 0;
        int width = 0;
    };

    struct Step {
        std::uint32_t from = 0;
        std::uint32_t to = 0;
        int fromOffset = 0; ///< From the stop's centre, like the next.
        int toOffset = 0;
        int weight = 1; ///< How much it matters that it is straight.
    };

    std::vector<Stop> stops;
    std::vector<Step> steps;
};

/// The centre of each stop, from any origin.
using Columns = std::vector<int>;
using ColumnFinder = std::function<Columns(const RowGraph&)>;

/// Puts each stop under its weightiest source, or as near as there is room. For chains, and for when Graphviz fails.
Columns simpleColumns(const RowGraph& graph);

// Each message between the window and halfscope-layout is one line of JSON. Equal graphs give equal text.
std::string encode(const RowGraph& graph);
std::string encode(const Columns& columns);
Result<RowGraph> decodeRowGraph(std::string_view line);
/// Fails unless the columns answer `graph`.
Result<Columns> decodeColumns(std::string_view line, const RowGraph& graph);

} // namespace halfscope
