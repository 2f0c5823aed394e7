#include "core/hierarchy/layout.h"

#include <map>
#include <numeric>

namespace halfscope {
namespace {

/// A column of loose parts may be this tall even beside a short main part.
constexpr double usualHeight = 480;
constexpr double partGap = 32;

bool hasPorts(const Excerpt& part) {
    return std::ranges::any_of(part.diagram.edges, [](const Diagram::Edge& edge) {
        return edge.from.box == Diagram::border || edge.to.box == Diagram::border;
    });
}

/// The connected parts.
std::vector<Excerpt> findParts(const Diagram& diagram) {
    std::vector<std::uint32_t> leader(diagram.boxes.size());
    std::iota(leader.begin(), leader.end(), 0);
    const auto leaderOf = [&](std::uint32_t box) {
        while (leader[box] != box)
            box = leader[box] = leader[leader[box]];
        return box;
    };
    std::map<std::uint32_t, std::uint32_t> firstReaderOfNet;
    for (const Diagram::Edge& edge : diagram.edges) {
        if (edge.to.box == Diagram::border)
            continue;
        const std::uint32_t joined = edge.from.box == Diagram::border
                                         ? firstReaderOfNet.try_emplace(edge.net, edge.to.box).first->second
                                         : edge.from.box;
        leader[leaderOf(joined)] = leaderOf(edge.to.box);
    }
    std::map<std::uint32_t, std::vector<std::uint32_t>> byLeader;
    for (std::uint32_t box = 0; box < diagram.boxes.size(); ++box)
        byLeader[leaderOf(box)].push_back(box);
    std::vector<Excerpt> parts;
    parts.reserve(byLeader.size());
    for (std::vector<std::uint32_t>& boxes : byLeader | std::views::values)
        parts.emplace_back(diagram, std::move(boxes));
    return parts;
}

} // namespace

void Layout::moveBy(Point distance) {
    for (Point& centre : centres)
        centre = {centre.x + distance.x, centre.y + distance.y};
    for (Waypoint& point : routes | std::views::join)
        point = {point.x + distance.x, point.y + distance.y, point.isLevel};
    gutterLeft += distance.x;
    gutterRight += distance.x;
}

void Layout::flip() {
    for (Point& centre : centres)
        centre.y = size.y - centre.y;
    for (Waypoint& point : routes | std::views::join)
        point.y = size.y - point.y;
}

Excerpt::Excerpt(const Diagram& whole, std::vector<std::uint32_t> chosenBoxes) : boxes(std::move(chosenBoxes)) {
    for (const std::uint32_t box : boxes)
        diagram.boxes.push_back(whole.boxes[box]);
    const auto endOf = [&](const Diagram::End& end) {
        const std::uint32_t place = placeOf(end.box);
        return place == Diagram::border ? Diagram::End() : Diagram::End{place, end.offset};
    };
    for (std::size_t index = 0; index < whole.edges.size(); ++index) {
        const Diagram::Edge edge{endOf(whole.edges[index].from), endOf(whole.edges[index].to), whole.edges[index].net};
        if (edge.from.box != Diagram::border || edge.to.box != Diagram::border) {
            diagram.edges.push_back(edge);
            edges.push_back(index);
        }
    }
    for (const auto& [down, up] : whole.levels)
        if (placeOf(down) != Diagram::border && placeOf(up) != Diagram::border)
            diagram.levels.emplace_back(placeOf(down), placeOf(up));
}

std::uint32_t Excerpt::placeOf(std::uint32_t boxOfWhole) const {
    const auto found = std::ranges::lower_bound(boxes, boxOfWhole);
    return found != boxes.end() && *found == boxOfWhole ? static_cast<std::uint32_t>(found - boxes.begin())
                                                        : Diagram::border;
}

void Excerpt::copyTo(Layout& whole) const {
    for (std::size_t box = 0; box < boxes.size(); ++box)
        whole.centres[boxes[box]] = layout.centres[box];
    for (std::size_t edge = 0; edge < edges.size(); ++edge)
        std::ranges::copy(layout.routes[edge], std::back_inserter(whole.routes[edges[edge]]));
}

Layout layOut(const Diagram& diagram, const ColumnFinder& findColumns) {
    std::vector<Excerpt> parts = findParts(diagram);
    for (Excerpt& part : parts)
        part.layout = (part.diagram.levels.empty() ? layOutInRows : layOutAsU)(part.diagram, findColumns);
    std::ranges::stable_sort(parts, std::greater(), [](const Excerpt& part) {
        return std::tuple(hasPorts(part), !part.diagram.levels.empty(), part.edges.empty() ? 0 : part.layout.size.y);
    });
    Layout whole{.centres = std::vector<Point>(diagram.boxes.size()),
                 .routes = std::vector<std::vector<Waypoint>>(diagram.edges.size())};
    Point corner;
    bool startsColumn = false;
    for (Excerpt& part : parts) {
        if (startsColumn || (corner.y > 0 && corner.y + part.layout.size.y > std::max(usualHeight, whole.size.y)))
            corner = {whole.size.x + partGap, 0};
        part.layout.moveBy(corner);
        part.copyTo(whole);
        if (!part.diagram.levels.empty())
            std::tie(whole.gutterLeft, whole.gutterRight) = std::pair(part.layout.gutterLeft, part.layout.gutterRight);
        whole.size = {std::max(whole.size.x, corner.x + part.layout.size.x),
                      std::max(whole.size.y, corner.y + part.layout.size.y)};
        corner.y += part.layout.size.y + (part.edges.empty() ? partGap / 2 : partGap);
        // Ports need the room above and below their part, and the main part stands alone.
        startsColumn = hasPorts(part) || (&part == parts.data() && !part.edges.empty());
    }
    return whole;
}

} // namespace halfscope
