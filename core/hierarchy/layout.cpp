#include "core/hierarchy/layout.h"

#include "core/base/saved_json.h"

#include "core/base/formatted.h"
#include <algorithm>

namespace halfscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LayoutRequest, sizes, edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, size, centres, routes)

namespace {

template <typename Message>
Result<Message> decode(std::string_view line) {
    try {
        return Json::parse(line).get<Message>();
    } catch (const Json::exception& error) {
        return fail("a layout message is damaged: {}", error.what());
    }
}

std::vector<std::vector<std::size_t>> assignRows(const LayoutRequest& request) {
    auto edges = request.edges;
    std::ranges::sort(edges);
    std::vector<std::size_t> rowOf(request.sizes.size());
    for (const auto& [from, to] : edges)
        rowOf[to] = std::max(rowOf[to], rowOf[from] + 1);
    std::vector<std::vector<std::size_t>> rows;
    for (std::size_t box = 0; box < rowOf.size(); ++box) {
        rows.resize(std::max(rows.size(), rowOf[box] + 1));
        rows[rowOf[box]].push_back(box);
    }
    return rows;
}

} // namespace

Layout simpleLayout(const LayoutRequest& request) {
    Layout layout{.centres = std::vector<Point>(request.sizes.size())};
    for (const std::vector<std::size_t>& row : assignRows(request)) {
        Point extent{-LayoutRequest::boxGap, 0};
        for (const std::size_t box : row)
            extent = {extent.x + LayoutRequest::boxGap + request.sizes[box].x,
                      std::max(extent.y, request.sizes[box].y)};
        const double top = layout.size.y + (layout.size.y > 0 ? LayoutRequest::rowGap : 0);
        double left = -extent.x / 2;
        for (const std::size_t box : row) {
            layout.centres[box] = {left + (request.sizes[box].x / 2), top + (extent.y / 2)};
            left += request.sizes[box].x + LayoutRequest::boxGap;
        }
        layout.size = {std::max(layout.size.x, extent.x), top + extent.y};
    }
    for (Point& centre : layout.centres)
        centre.x += layout.size.x / 2;
    for (const auto& [from, to] : request.edges) {
        const Point start{layout.centres[from].x, layout.centres[from].y + (request.sizes[from].y / 2)};
        const Point end{layout.centres[to].x, layout.centres[to].y - (request.sizes[to].y / 2)};
        const double middle = (start.y + end.y) / 2;
        layout.routes.push_back({start, {start.x, middle}, {end.x, middle}, end});
    }
    return layout;
}

std::string encode(const LayoutRequest& request) {
    // Written directly, since the window makes one for every open group just to look it up.
    std::string text = R"({"sizes":[)";
    for (const Point& size : request.sizes)
        text += formatted(R"({}{{"x":{},"y":{}}})", text.ends_with('[') ? "" : ",", size.x, size.y);
    text += R"(],"edges":[)";
    for (const auto& [from, to] : request.edges)
        text += formatted("{}[{},{}]", text.ends_with('[') ? "" : ",", from, to);
    return text + "]}";
}

std::string encode(const Layout& layout) {
    return Json(layout).dump();
}

Result<LayoutRequest> decodeRequest(std::string_view line) {
    HS_ASSIGN(LayoutRequest request, decode<LayoutRequest>(line));
    if (std::ranges::any_of(
            request.edges, [&](const auto& edge) { return std::max(edge.first, edge.second) >= request.sizes.size(); }))
        return fail("an edge names a box that does not exist");
    return request;
}

Result<Layout> decodeLayout(std::string_view line, const LayoutRequest& request) {
    HS_ASSIGN(Layout layout, decode<Layout>(line));
    const auto isCurve = [](const std::vector<Point>& route) { return route.size() >= 4 && route.size() % 3 == 1; };
    if (layout.centres.size() != request.sizes.size() || layout.routes.size() != request.edges.size() ||
        !std::ranges::all_of(layout.routes, isCurve))
        return fail("the layout does not fit its request");
    return layout;
}

} // namespace halfscope
