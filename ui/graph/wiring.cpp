#include "ui/graph/wiring.h"

#include <cmath>
#include <map>

namespace halfscope::ui {
namespace {

class Wirer {
public:
    explicit Wirer(Scene& scene) : m_scene(scene), m_items(scene.outline->items) {}

    Wiring run() {
        for (const Flow& flow : m_scene.outline->flows)
            addFlow(flow);
        for (std::size_t wire = 0; wire < m_scene.wires.size(); ++wire)
            m_wiring.pieces.push_back(piecesOf(m_scene.wires[wire], m_wiring.tops[wire]));
        return std::move(m_wiring);
    }

private:
    /// One end of a flow, on its way up to the group in which both meet.
    struct Climb {
        ItemId end;
        ItemId at;
    };

    void addFlow(const Flow& flow) {
        const ItemId first = m_scene.shownFor(flow.from);
        const ItemId last = m_scene.shownFor(flow.to);
        if (first == last)
            return;
        Climb from{first, first};
        Climb to{last, last};
        // Seen from outside a stack is closed, and its open layer has wires of its own.
        const auto climb = [&](Climb& side) {
            const ItemId layer = std::exchange(side.at, m_items[side.at].parent);
            if (m_scene.boxes[side.at].form != Scene::Form::Stack)
                return;
            if (m_scene.isOpen(layer) && &side == &from)
                add(flow, side.end, last, layer, Wire::Kind::LeadOut);
            else if (m_scene.isOpen(layer))
                add(flow, first, side.end, layer, Wire::Kind::LeadIn);
            side.end = side.at;
        };
        while (m_items[from.at].parent != m_items[to.at].parent)
            climb(m_items[from.at].depth > m_items[to.at].depth ? from : to);
        const bool isSkip = m_items[from.at].arm == Arm::Down && m_items[to.at].arm == Arm::Up;
        climb(from);
        climb(to);
        if (from.end != to.end)
            add(flow, from.end, to.end, from.at, isSkip ? Wire::Kind::Skip : Wire::Kind::Whole);
    }

    /// All tensors between two boxes share a wire, but each skip has its own.
    void add(const Flow& flow, ItemId from, ItemId to, ItemId top, Wire::Kind kind) {
        const ValueId own = kind == Wire::Kind::Skip ? flow.value : none<ValueId>;
        const auto [index, isNew] = m_wireIndex.try_emplace({from, to, top, own}, m_scene.wires.size());
        if (isNew) {
            m_scene.wires.push_back({.connection = {from, to}, .kind = kind});
            m_wiring.tops.push_back(top);
        }
        Wire& wire = m_scene.wires[index->second];
        if (std::ranges::count(wire.connection.values, flow.value) == 0)
            wire.connection.values.push_back(flow.value);
        if (flow.use.node != none<NodeId>)
            wire.uses.push_back(flow.use);
    }

    Wiring::Piece pieceIn(ItemId group, std::uint32_t from, std::uint32_t to, std::uint32_t net) {
        std::vector<Diagram::Edge>& edges = m_wiring.edges[group];
        const auto [index, isNew] = m_edgeIndex.try_emplace({group, from, to, net}, edges.size());
        if (isNew)
            edges.push_back({{from}, {to}, net});
        return {group, index->second};
    }

    std::vector<Wiring::Piece> piecesOf(const Wire& wire, ItemId top) {
        if (wire.kind == Wire::Kind::Skip)
            return {};
        const auto count = static_cast<std::uint32_t>(m_nets.size());
        const std::uint32_t net =
            m_nets.try_emplace({wire.connection.from, wire.connection.values}, count).first->second;
        std::vector<Wiring::Piece> leaving;
        std::vector<Wiring::Piece> entering;
        ItemId from = wire.connection.from;
        ItemId to = wire.connection.to;
        const bool startsInside = wire.kind != Wire::Kind::LeadIn;
        const bool endsInside = wire.kind != Wire::Kind::LeadOut;
        for (; startsInside && m_items[from].parent != top; from = m_items[from].parent)
            leaving.push_back(pieceIn(m_items[from].parent, m_items[from].position, Diagram::border, net));
        for (; endsInside && m_items[to].parent != top; to = m_items[to].parent)
            entering.push_back(pieceIn(m_items[to].parent, Diagram::border, m_items[to].position, net));
        leaving.push_back(pieceIn(top, startsInside ? m_items[from].position : Diagram::border,
                                  endsInside ? m_items[to].position : Diagram::border, net));
        leaving.insert(leaving.end(), entering.rbegin(), entering.rend());
        return leaving;
    }

    Scene& m_scene;
    const IdVector<ItemId, Item>& m_items;
    Wiring m_wiring;
    std::map<std::tuple<ItemId, ItemId, ItemId, ValueId>, std::size_t> m_wireIndex;
    std::map<std::tuple<ItemId, std::uint32_t, std::uint32_t, std::uint32_t>, std::size_t> m_edgeIndex;
    std::map<std::pair<ItemId, std::vector<ValueId>>, std::uint32_t> m_nets;
};

QPointF placeOf(const Waypoint& point) {
    return {point.x, point.y};
}

/// A step of at most `length` from one point toward another.
QPointF toward(QPointF from, QPointF to, double length) {
    const double distance = QLineF(from, to).length();
    return distance <= length ? to : from + (to - from) * (length / distance);
}

void extend(QPainterPath& path, const Waypoint& from, const Waypoint& to) {
    constexpr double elbowRadius = 24;
    const QPointF middle = (placeOf(from) + placeOf(to)) / 2;
    if (from.x == to.x || from.y == to.y) {
        path.lineTo(placeOf(to));
    } else if (from.isLevel != to.isLevel) {
        const QPointF corner = from.isLevel ? QPointF(to.x, from.y) : QPointF(from.x, to.y);
        path.lineTo(toward(corner, placeOf(from), elbowRadius));
        path.quadTo(corner, toward(corner, placeOf(to), elbowRadius));
        path.lineTo(placeOf(to));
    } else if (from.isLevel) {
        path.cubicTo({middle.x(), from.y}, {middle.x(), to.y}, placeOf(to));
    } else {
        path.cubicTo({from.x, middle.y()}, {to.x, middle.y()}, placeOf(to));
    }
}

} // namespace

Wiring addWires(Scene& scene) {
    return Wirer(scene).run();
}

void route(Wire& wire, const std::vector<Waypoint>& points) {
    constexpr double arrowRoom = 5;
    constexpr double markDistance = 13;
    const Waypoint end = points.back();
    const auto earlier = points | std::views::reverse;
    const auto before = std::ranges::find_if(
        earlier, [&](const Waypoint& point) { return end.isLevel ? point.x != end.x : point.y != end.y; });
    const Waypoint origin = before == earlier.end() ? end : *before;
    wire.heading = end.isLevel ? QPointF(end.x < origin.x ? -1 : 1, 0) : QPointF(0, end.y < origin.y ? -1 : 1);

    // Points in a straight line are left out, and the last curve ends where the arrow starts.
    std::vector<Waypoint> corners;
    for (const Waypoint& point : points) {
        const std::size_t count = corners.size();
        if (count >= 2 && !point.isLevel && corners[count - 1].x == point.x && corners[count - 2].x == point.x)
            corners.pop_back();
        corners.push_back(point);
    }
    corners.back().x -= wire.heading.x() * arrowRoom;
    corners.back().y -= wire.heading.y() * arrowRoom;
    wire.path = QPainterPath(placeOf(corners.front()));
    for (std::size_t index = 1; index < corners.size(); ++index)
        extend(wire.path, corners[index - 1], corners[index]);
    wire.path.lineTo(placeOf(end));
    wire.bounds = wire.path.controlPointRect().adjusted(-arrowRoom, -arrowRoom, arrowRoom, arrowRoom);
    const bool endsInCurve = !end.isLevel && origin.x != end.x && !origin.isLevel;
    wire.beforeEnd =
        endsInCurve ? (placeOf(origin) + placeOf(corners.back())) / 2 : placeOf(end) - wire.heading * markDistance;
}

} // namespace halfscope::ui
