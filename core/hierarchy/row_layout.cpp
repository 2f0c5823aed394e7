#include "core/hierarchy/layout.h"

#include <cmath>
#include <map>

namespace halfscope {
namespace {

constexpr double leastRowGap = 24;
constexpr double mostRowGap = 56;
constexpr double portRowGap = 8;
/// Added to a box's width, so that boxes keep further apart than lanes.
constexpr int boxPadding = 8;
constexpr int laneWidth = 4;

/// Boxes go into rows, ports into a first and a last row, and long edges into lanes with a stop in each row.
class RowLayout {
public:
    explicit RowLayout(const Diagram& diagram) : m_diagram(diagram) {
        assignRows();
        for (const Diagram::Edge& edge : diagram.edges)
            addPath(edge);
    }

    Layout run(const ColumnFinder& findColumns) {
        const bool isChain = std::ssize(m_graph.stops) == m_lastRow + 1;
        placeColumns(isChain ? chainColumns() : findColumns(m_graph));
        placeRows();
        for (std::uint32_t box = 0; box < m_diagram.boxes.size(); ++box)
            m_layout.centres.push_back({m_x[box], m_tops[rowOf(box)] + (m_diagram.boxes[box].size.y / 2)});
        for (std::size_t edge = 0; edge < m_paths.size(); ++edge)
            m_layout.routes.push_back(routeOf(edge));
        spreadArrivals();
        return std::move(m_layout);
    }

private:
    [[nodiscard]] int rowOf(std::uint32_t stop) const { return m_graph.stops[stop].row; }
    [[nodiscard]] bool isBox(std::uint32_t stop) const { return stop < m_diagram.boxes.size(); }

    /// Each box stands as high as it can; but one that only feeds another, as a weight does, stands right above it.
    void assignRows() {
        const std::size_t count = m_diagram.boxes.size();
        std::vector<std::vector<std::uint32_t>> after(count);
        std::vector<bool> isFeeder(count, true);
        bool hasEntry = false;
        bool hasExit = false;
        for (const Diagram::Edge& edge : m_diagram.edges) {
            hasEntry = hasEntry || edge.from.box == Diagram::border;
            hasExit = hasExit || edge.to.box == Diagram::border;
            if (edge.from.box == Diagram::border)
                isFeeder[edge.to.box] = false;
            else if (edge.to.box != Diagram::border)
                after[edge.from.box].push_back(edge.to.box);
        }
        for (const Diagram::Box& box : m_diagram.boxes)
            m_graph.stops.push_back({hasEntry ? 1 : 0, static_cast<int>(box.size.x) + boxPadding});
        for (std::uint32_t box = 0; box < count; ++box) {
            for (const std::uint32_t next : after[box]) {
                m_graph.stops[next].row = std::max(rowOf(next), rowOf(box) + 1);
                isFeeder[next] = isFeeder[next] && isFeeder[box];
            }
            m_lastRow = std::max(m_lastRow, rowOf(box) + (hasExit ? 1 : 0));
        }
        for (std::size_t box = count; box-- > 0;)
            if (isFeeder[box] && !after[box].empty())
                m_graph.stops[box].row =
                    rowOf(std::ranges::min(after[box], {}, [&](auto next) { return rowOf(next); })) - 1;
    }

    std::uint32_t laneAt(std::uint32_t net, int row) {
        const auto [lane, isNew] = m_lanes.try_emplace({net, row}, static_cast<std::uint32_t>(m_graph.stops.size()));
        if (isNew)
            m_graph.stops.push_back({row, laneWidth});
        return lane->second;
    }

    void addPath(const Diagram::Edge& edge) {
        const std::size_t knownStops = m_graph.stops.size();
        std::vector<std::uint32_t> path{edge.from.box == Diagram::border ? laneAt(edge.net, 0) : edge.from.box};
        const int last = edge.to.box == Diagram::border ? m_lastRow : rowOf(edge.to.box);
        for (int row = rowOf(path.front()) + 1; row <= last; ++row) {
            const std::uint32_t from = path.back();
            const std::uint32_t to =
                row == last && edge.to.box != Diagram::border ? edge.to.box : laneAt(edge.net, row);
            path.push_back(to);
            if (isBox(to) || to >= knownStops)
                m_graph.steps.push_back({from, to, isBox(from) ? static_cast<int>(edge.from.offset.value_or(0)) : 0,
                                         isBox(to) ? static_cast<int>(edge.to.offset.value_or(0)) : 0,
                                         weightOf(from, to, last - rowOf(path.front()))});
        }
        m_paths.push_back(std::move(path));
    }

    /// Lanes are straight, then the main line of the flow; skip connections bend around it.
    [[nodiscard]] int weightOf(std::uint32_t from, std::uint32_t to, int rowsSpanned) const {
        if (!isBox(from) && !isBox(to))
            return 8;
        if (rowsSpanned > 1)
            return 1;
        return to == from + 1 ? 6 : 4;
    }

    /// A chain is straight, unless its boxes would drift sideways because each is left elsewhere than it is entered.
    [[nodiscard]] Columns chainColumns() const {
        Columns columns = simpleColumns(m_graph);
        const auto [least, most] = std::ranges::minmax(columns);
        if (most - least > std::ranges::max(m_graph.stops, {}, &RowGraph::Stop::width).width / 2)
            std::ranges::fill(columns, 0);
        return columns;
    }

    /// All land on even pixels, so that the ports of this group do too.
    void placeColumns(const Columns& columns) {
        const auto halfWidthOf = [&](std::uint32_t stop) {
            return isBox(stop) ? m_diagram.boxes[stop].size.x / 2 : laneWidth;
        };
        double left = HUGE_VAL;
        for (std::uint32_t stop = 0; stop < columns.size(); ++stop) {
            m_x.push_back(2 * std::floor(columns[stop] / 2.0));
            left = std::min(left, m_x.back() - halfWidthOf(stop));
        }
        for (std::uint32_t stop = 0; stop < columns.size(); ++stop) {
            m_x[stop] -= left;
            m_layout.size.x = std::max(m_layout.size.x, m_x[stop] + halfWidthOf(stop));
        }
    }

    /// The further an edge swings to the side, the more room it gets for that.
    void placeRows() {
        constexpr double gapPerSwing = 0.1;
        m_heights.resize(m_lastRow + 1);
        for (std::uint32_t box = 0; box < m_diagram.boxes.size(); ++box)
            m_heights[rowOf(box)] = std::max(m_heights[rowOf(box)], m_diagram.boxes[box].size.y);
        std::vector<double> swings(m_heights.size());
        for (const RowGraph::Step& step : m_graph.steps)
            swings[rowOf(step.from)] = std::max(
                swings[rowOf(step.from)], std::abs(m_x[step.from] + step.fromOffset - m_x[step.to] - step.toOffset));
        m_tops.push_back(0);
        for (int row = 0; row < m_lastRow; ++row) {
            const bool isAtPorts = m_heights[row] == 0 || m_heights[row + 1] == 0;
            const double least = isAtPorts && swings[row] == 0 ? portRowGap : leastRowGap;
            m_tops.push_back(m_tops.back() + m_heights[row] +
                             std::min(mostRowGap, least + std::round(swings[row] * gapPerSwing)));
        }
        m_layout.size.y = m_tops.back() + m_heights.back();
    }

    [[nodiscard]] std::vector<Waypoint> routeOf(std::size_t index) const {
        const Diagram::Edge& edge = m_diagram.edges[index];
        const std::vector<std::uint32_t>& path = m_paths[index];
        std::vector<Waypoint> route;
        for (const std::uint32_t stop : path) {
            const double top = m_tops[rowOf(stop)];
            if (stop == edge.to.box) {
                route.push_back({m_x[stop] + edge.to.offset.value_or(0), top});
                break;
            }
            const double x = m_x[stop] + (isBox(stop) ? edge.from.offset.value_or(0) : 0);
            route.push_back({x, top + (isBox(stop) ? m_diagram.boxes[stop].size.y : 0)});
            route.push_back({x, top + m_heights[rowOf(stop)]});
        }
        return route;
    }

    /// Each edge into a closed box gets a place of its own, so that its inputs can be counted.
    void spreadArrivals() {
        constexpr double usualStep = 18;
        constexpr double cornerRoom = 14;
        std::map<std::uint32_t, std::vector<std::size_t>> arrivals;
        for (std::size_t edge = 0; edge < m_paths.size(); ++edge)
            if (const Diagram::End& end = m_diagram.edges[edge].to; end.box != Diagram::border && !end.offset)
                arrivals[end.box].push_back(edge);
        for (auto& [box, edges] : arrivals) {
            const auto comesFrom = [&](std::size_t edge) { return (m_layout.routes[edge].end() - 2)->x; };
            std::ranges::stable_sort(edges, {}, comesFrom);
            const auto last = static_cast<double>(edges.size() - 1);
            const auto straight = std::ranges::find(edges, m_x[box], comesFrom);
            const double middle = straight == edges.end() ? last / 2 : static_cast<double>(straight - edges.begin());
            const double reach = (m_diagram.boxes[box].size.x / 2) - cornerRoom;
            const double step = std::min(usualStep, reach / std::max({middle, last - middle, 1.0}));
            for (std::size_t index = 0; index < edges.size(); ++index)
                m_layout.routes[edges[index]].back().x += (static_cast<double>(index) - middle) * step;
        }
    }

    const Diagram& m_diagram;
    RowGraph m_graph; ///< The boxes are its first stops.
    int m_lastRow = 0;
    std::map<std::pair<std::uint32_t, int>, std::uint32_t> m_lanes;
    std::vector<std::vector<std::uint32_t>> m_paths; ///< The stops that each edge passes.
    std::vector<double> m_x;
    std::vector<double> m_tops;
    std::vector<double> m_heights;
    Layout m_layout;
};

} // namespace

Layout layOutInRows(const Diagram& diagram, const ColumnFinder& findColumns) {
    return RowLayout(diagram).run(findColumns);
}

} // namespace halfscope
