#pragma once

#include "core/base/result.h"

#include <cstdint>
#include <string>
#include <vector>

namespace halfscope {

struct Point {
    double x = 0;
    double y = 0;
};

/// The boxes of one group, and the edges between them.
struct LayoutRequest {
    static constexpr double boxGap = 20;
    static constexpr double rowGap = 26;

    std::vector<Point> sizes;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges; ///< Each runs to a later box.
};

/// In pixels, from the top left corner. Data flows downward.
struct Layout {
    Point size;
    std::vector<Point> centres;
    /// For each edge, its start and then three points for each cubic segment. It ends on the target's border.
    std::vector<std::vector<Point>> routes;
};

/// Rows by longest path, and one curve an edge. It takes linear time, for when Graphviz fails.
Layout simpleLayout(const LayoutRequest& request);

// Each message between the window and halfscope-layout is one line of JSON. Equal requests give equal text.
std::string encode(const LayoutRequest& request);
std::string encode(const Layout& layout);
Result<LayoutRequest> decodeRequest(std::string_view line);
/// Fails unless the layout answers `request`.
Result<Layout> decodeLayout(std::string_view line, const LayoutRequest& request);

} // namespace halfscope
