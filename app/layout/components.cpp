#include "app/layout/components.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace halfscope {
namespace {

/// About a screen at the opening zoom. A column may be this tall even beside a short main part.
constexpr double usualHeight = 900;
constexpr double partGap = 28;

struct Part {
    LayoutRequest request;
    std::vector<std::size_t> boxes; ///< Their places in the whole request, like `edges`.
    std::vector<std::size_t> edges;
    Layout layout;
};

/// The part with the last box, which is the output, comes first. The others follow by size.
std::vector<Part> findParts(const LayoutRequest& request) {
    std::vector<std::size_t> leader(request.sizes.size());
    std::iota(leader.begin(), leader.end(), 0);
    const auto leaderOf = [&](std::size_t box) {
        while (leader[box] != box)
            box = leader[box] = leader[leader[box]];
        return box;
    };
    for (const auto& [from, to] : request.edges)
        leader[leaderOf(from)] = leaderOf(to);

    std::map<std::size_t, Part> byLeader;
    std::vector<std::uint32_t> placeInPart;
    for (std::size_t box = 0; box < request.sizes.size(); ++box) {
        Part& part = byLeader[leaderOf(box)];
        placeInPart.push_back(static_cast<std::uint32_t>(part.boxes.size()));
        part.boxes.push_back(box);
        part.request.sizes.push_back(request.sizes[box]);
    }
    for (std::size_t edge = 0; edge < request.edges.size(); ++edge) {
        const auto& [from, to] = request.edges[edge];
        Part& part = byLeader[leaderOf(from)];
        part.edges.push_back(edge);
        part.request.edges.emplace_back(placeInPart[from], placeInPart[to]);
    }
    std::vector<Part> parts;
    parts.reserve(byLeader.size());
    for (auto& [box, part] : byLeader)
        parts.push_back(std::move(part));
    std::ranges::stable_sort(parts, std::greater(), [&](const Part& part) {
        return std::pair(!part.edges.empty() && part.boxes.back() + 1 == request.sizes.size(), part.boxes.size());
    });
    return parts;
}

void insert(const Part& part, Point corner, Layout& whole) {
    const auto moved = [&](const Point& point) { return Point{point.x + corner.x, point.y + corner.y}; };
    for (std::size_t box = 0; box < part.boxes.size(); ++box)
        whole.centres[part.boxes[box]] = moved(part.layout.centres[box]);
    for (std::size_t edge = 0; edge < part.edges.size(); ++edge)
        std::ranges::transform(part.layout.routes[edge], std::back_inserter(whole.routes[part.edges[edge]]), moved);
    const Point end = moved(part.layout.size);
    whole.size = {std::max(whole.size.x, end.x), std::max(whole.size.y, end.y)};
}

} // namespace

Result<Layout> layOutByParts(const LayoutRequest& request,
                             const std::function<Result<Layout>(const LayoutRequest&)>& layOut) {
    std::vector<Part> parts = findParts(request);
    for (Part& part : parts) {
        HS_ASSIGN(part.layout, part.edges.empty() ? simpleLayout(part.request) : layOut(part.request));
    }
    Layout whole{.centres = std::vector<Point>(request.sizes.size()),
                 .routes = std::vector<std::vector<Point>>(request.edges.size())};
    Point corner;
    for (const Part& part : parts) {
        const bool followsMain = &part == parts.data() + 1 && !parts.front().edges.empty();
        if (corner.y > 0 && (followsMain || corner.y + part.layout.size.y > std::max(usualHeight, whole.size.y)))
            corner = {whole.size.x + partGap, 0};
        insert(part, corner, whole);
        corner.y += part.layout.size.y + partGap;
    }
    return whole;
}

} // namespace halfscope
