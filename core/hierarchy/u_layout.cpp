#include "core/hierarchy/layout.h"

#include <cmath>

namespace halfscope {
namespace {

/// Room for a skip to change its height, and for its label.
constexpr double gutterWidth = 208;
constexpr double turnRoom = 24;
constexpr double turnLaneGap = 8;

std::vector<std::uint32_t> boxesIn(const Diagram& diagram, Arm arm) {
    std::vector<std::uint32_t> boxes;
    for (std::uint32_t box = 0; box < diagram.boxes.size(); ++box)
        if (diagram.boxes[box].arm == arm)
            boxes.push_back(box);
    return boxes;
}

/// Moves a box, and all that is not above it, down.
void makeRoomAbove(Excerpt& arm, std::uint32_t box, double room) {
    const double cut = arm.layout.centres[box].y - (arm.diagram.boxes[box].size.y / 2);
    for (Point& centre : arm.layout.centres)
        centre.y += centre.y > cut ? room : 0;
    for (std::vector<Waypoint>& route : arm.layout.routes) {
        const auto below = std::ranges::find_if(route, [&](const Waypoint& point) { return point.y >= cut; });
        const bool crosses = below != route.begin() && below != route.end();
        const Waypoint bend = crosses ? *below : Waypoint();
        for (Waypoint& point : std::ranges::subrange(below, route.end()))
            point.y += room;
        if (crosses)
            route.insert(below, bend);
    }
    arm.layout.size.y += room;
}

class ULayout {
public:
    ULayout(const Diagram& diagram, const ColumnFinder& findColumns)
        : m_diagram(diagram), m_down(diagram, boxesIn(diagram, Arm::Down)), m_up(diagram, boxesIn(diagram, Arm::Up)),
          m_bottom(boxesIn(diagram, Arm::Bottom).front()),
          m_whole{.centres = std::vector<Point>(diagram.boxes.size()),
                  .routes = std::vector<std::vector<Waypoint>>(diagram.edges.size())} {
        m_down.layout = layOut(m_down.diagram, findColumns);
        m_up.layout = layOut(m_up.diagram, findColumns);
    }

    Layout run() {
        evenOutLevels();
        placeArms();
        m_down.copyTo(m_whole);
        for (std::size_t edge = 0; edge < m_diagram.edges.size(); ++edge)
            passBottom(m_diagram.edges[edge], m_whole.routes[edge]);
        m_up.copyTo(m_whole);
        for (std::size_t edge = 0; edge < m_diagram.edges.size(); ++edge)
            reachBorder(m_diagram.edges[edge], m_whole.routes[edge]);
        return std::move(m_whole);
    }

private:
    [[nodiscard]] static double heightIn(const Excerpt& arm, std::uint32_t box) {
        return arm.layout.centres[arm.placeOf(box)].y;
    }
    [[nodiscard]] bool isIn(const Diagram::End& end, Arm arm) const {
        return end.box != Diagram::border && m_diagram.boxes[end.box].arm == arm;
    }

    /// Gives both arms the same distance from each level to the next.
    void evenOutLevels() {
        for (std::size_t level = 1; level < m_diagram.levels.size(); ++level) {
            const auto [outerDown, outerUp] = m_diagram.levels[level - 1];
            const auto [innerDown, innerUp] = m_diagram.levels[level];
            const double excess = (heightIn(m_down, innerDown) - heightIn(m_down, outerDown)) -
                                  (heightIn(m_up, outerUp) - heightIn(m_up, innerUp));
            if (excess > 0)
                makeRoomAbove(m_up, m_up.placeOf(outerUp), excess);
            else if (excess < 0)
                makeRoomAbove(m_down, m_down.placeOf(innerDown), -excess);
        }
    }

    void placeArms() {
        const auto [topDown, topUp] = m_diagram.levels.front();
        m_up.layout.flip();
        const double rise = heightIn(m_up, topUp) - heightIn(m_down, topDown);
        const bool leavesAtTop =
            std::ranges::any_of(m_diagram.edges, [](const auto& edge) { return edge.to.box == Diagram::border; });
        const double downTop = std::max(rise, 0.0) + (leavesAtTop ? turnRoom : 0);
        const double upTop = downTop - rise;
        const Point bottomSize = m_diagram.boxes[m_bottom].size;
        const double gutter = std::max(gutterWidth, bottomSize.x);
        m_whole.gutterLeft = m_down.layout.size.x;
        m_whole.gutterRight = m_whole.gutterLeft + gutter;
        m_down.layout.moveBy({0, downTop});
        m_up.layout.moveBy({m_whole.gutterRight, upTop});
        m_armsEnd = std::max(downTop + m_down.layout.size.y, upTop + m_up.layout.size.y);
        const bool isOpen = std::ranges::any_of(
            m_diagram.edges, [&](const auto& edge) { return edge.to.box == m_bottom && edge.to.offset; });
        const double top = m_armsEnd + (isOpen ? 2 * turnRoom : 0);
        m_whole.centres[m_bottom] = {m_whole.gutterLeft + (gutter / 2), top + (bottomSize.y / 2)};
        m_whole.size = {m_whole.gutterRight + m_up.layout.size.x, top + bottomSize.y};
    }

    /// Continues a route that has come down the first arm, or starts one that will climb the second.
    void passBottom(const Diagram::Edge& edge, std::vector<Waypoint>& route) {
        const Point centre = m_whole.centres[m_bottom];
        const Point half{m_diagram.boxes[m_bottom].size.x / 2, m_diagram.boxes[m_bottom].size.y / 2};
        if (edge.from.box == Diagram::border && !isIn(edge.to, Arm::Down))
            route.push_back({m_whole.gutterLeft + (turnLaneGap * (1 + (edge.net % 2))), 0});
        if (edge.to.box == m_bottom && edge.to.offset) {
            route.push_back({route.back().x, m_armsEnd});
            route.push_back({centre.x + *edge.to.offset, centre.y - half.y});
        } else if (edge.to.box == m_bottom) {
            route.push_back({centre.x - half.x, centre.y, true});
        } else if (edge.from.box == m_bottom && edge.from.offset) {
            route.push_back({centre.x + *edge.from.offset, centre.y + half.y});
            route.push_back({m_whole.gutterRight, centre.y + half.y + turnRoom, true});
            m_whole.size.y = centre.y + half.y + turnRoom;
        } else if (edge.from.box == m_bottom) {
            route.push_back({centre.x + half.x, centre.y, true});
        } else if (edge.from.box == Diagram::border && isIn(edge.to, Arm::Up)) {
            route.push_back({route.back().x, m_armsEnd - turnRoom});
            route.push_back({m_whole.gutterRight, m_armsEnd + (turnRoom / 2), true});
        }
    }

    /// What leaves the group must do so at its bottom, so from the second arm's top it comes down the far side.
    void reachBorder(const Diagram::Edge& edge, std::vector<Waypoint>& route) {
        if (edge.to.box != Diagram::border || isIn(edge.from, Arm::Down))
            return;
        m_whole.size.x += 2 * turnLaneGap;
        if (isIn(edge.from, Arm::Up))
            route.push_back({(route.back().x + m_whole.size.x) / 2, 0, true});
        route.push_back({m_whole.size.x, m_whole.size.y});
    }

    const Diagram& m_diagram;
    Excerpt m_down;
    Excerpt m_up;
    std::uint32_t m_bottom;
    double m_armsEnd = 0;
    Layout m_whole;
};

} // namespace

Layout layOutAsU(const Diagram& diagram, const ColumnFinder& findColumns) {
    return ULayout(diagram, findColumns).run();
}

} // namespace halfscope
