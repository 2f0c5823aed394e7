#include "ui/graph/scene_builder.h"

#include "ui/graph/box_sizer.h"
#include "ui/graph/wiring.h"

#include <cmath>
#include <map>

namespace halfscope::ui {
namespace {

constexpr double besideGap = 48;

double roundedUp(double length) {
    return std::ceil(length / 4) * 4;
}

/// Sizes go up the tree, from closed boxes to the groups around them; then places come down.
class SceneBuilder {
public:
    SceneBuilder(const OutlinePtr& outline, const BoxStyle& style, LayoutService& layouts)
        : m_items(outline->items), m_layouts(layouts), m_sizer(style),
          m_scene{outline, IdVector<ItemId, Scene::Box>(outline->items.size())} {}

    Result<ScenePtr> run(const Expansion& expansion, const JobContext& job) {
        chooseForms(expansion);
        m_wiring = addWires(m_scene);
        HS_TRY(measure(rootItem, job));
        place(rootItem, {}, false);
        for (std::size_t wire = 0; wire < m_scene.wires.size(); ++wire)
            if (m_scene.wires[wire].kind != Wire::Kind::Skip)
                route(m_scene.wires[wire], pointsOf(wire));
        routeSkips();
        return std::make_shared<Scene>(std::move(m_scene));
    }

private:
    /// What an open group holds. Once the group is placed, its layout is in the scene's coordinates.
    struct Inside {
        Layout layout;
        QPointF origin;
        std::unordered_map<std::uint32_t, double> portOfNet; ///< From the layout's left.
    };

    void chooseForms(const Expansion& expansion) {
        using enum Scene::Form;
        m_scene.boxes[rootItem].form = Open;
        for (const ItemId id : m_items.ids() | std::views::drop(1)) {
            Scene::Box& parent = m_scene.boxes[m_items[id].parent];
            Scene::Form& form = m_scene.boxes[id].form;
            const bool isWanted = m_items[id].isGroup() && expansion[id];
            if (parent.form == Open)
                form = isWanted ? Open : (m_items[id].isStack() ? Stack : Closed);
            else if (parent.form == Stack)
                form = isWanted && parent.beside == none<ItemId> ? Open : Cell;
            if (parent.form == Stack && form == Open)
                parent.beside = id;
        }
    }

    [[nodiscard]] QSizeF extentOf(ItemId id) const {
        const Scene::Box& box = m_scene.boxes[id];
        if (box.beside == none<ItemId>)
            return box.rect.size();
        const QSizeF layer = m_scene.boxes[box.beside].rect.size();
        return {box.rect.width() + besideGap + layer.width(),
                std::max(box.rect.height(), layer.height() + (2 * BoxStyle::leadLength))};
    }

    /// Where a net meets a child, from the centre of the child's extent, if that is fixed.
    [[nodiscard]] std::optional<double> portOf(ItemId child, std::uint32_t net) const {
        const Scene::Box& box = m_scene.boxes[child];
        if (box.beside != none<ItemId>)
            return (box.rect.width() - extentOf(child).width()) / 2;
        if (box.form != Scene::Form::Open)
            return {};
        const Inside& inside = m_insides.at(child);
        return inside.origin.x() + inside.portOfNet.at(net) - (box.rect.width() / 2);
    }

    Diagram diagramOf(ItemId id) {
        const Item& group = m_items[id];
        Diagram diagram{.edges = m_wiring.edges[id], .levels = group.levels};
        for (const ItemId child : group.children)
            diagram.boxes.push_back({{extentOf(child).width(), extentOf(child).height()}, m_items[child].arm});
        for (Diagram::Edge& edge : diagram.edges)
            for (Diagram::End* end : {&edge.from, &edge.to})
                if (end->box != Diagram::border)
                    end->offset = portOf(group.children[end->box], edge.net);
        return diagram;
    }

    Result<> measure(ItemId id, const JobContext& job) {
        Scene::Box& box = m_scene.boxes[id];
        if (box.form != Scene::Form::Open) {
            m_sizer.measure(m_scene, id);
            return box.beside == none<ItemId> ? Result<>() : measure(box.beside, job);
        }
        for (const ItemId child : m_items[id].children)
            HS_TRY(measure(child, job));
        HS_TRY(job.checkpoint());
        const Diagram diagram = diagramOf(id);
        Inside& inside = m_insides[id];
        inside.layout = layOut(diagram, [&](const RowGraph& graph) {
            const std::optional<Columns> columns = m_layouts.findColumns(graph);
            m_scene.hasFallback = m_scene.hasFallback || !columns;
            return columns ? *columns : simpleColumns(graph);
        });
        for (std::size_t index = 0; index < diagram.edges.size(); ++index) {
            const Diagram::Edge& edge = diagram.edges[index];
            const std::vector<Waypoint>& points = inside.layout.routes[index];
            if (edge.from.box == Diagram::border || edge.to.box == Diagram::border)
                inside.portOfNet.try_emplace(edge.net,
                                             (edge.from.box == Diagram::border ? points.front() : points.back()).x);
        }
        frame(id, inside);
        return {};
    }

    /// The contents move right until no port is under the title.
    void frame(ItemId id, Inside& inside) {
        constexpr double margin = BoxStyle::groupMargin;
        constexpr double widestCentred = 320;
        const Point content = inside.layout.size;
        const double title = id == rootItem ? 0 : m_sizer.titleRoom(m_items[id]) + margin;
        double left = std::max(margin, roundedUp((title - content.x) / 2));
        for (const double port : inside.portOfNet | std::views::values)
            left = std::max(left, roundedUp(title - port));
        const double right = content.x < widestCentred ? left : margin;
        inside.origin = {left, id == rootItem ? margin : BoxStyle::headerHeight};
        m_scene.boxes[id].rect.setSize({roundedUp(left + content.x + right), inside.origin.y() + content.y + margin});
    }

    void place(ItemId id, QPointF corner, bool flowsUp) {
        Scene::Box& box = m_scene.boxes[id];
        box.rect.moveTopLeft(corner);
        box.flowsUp = flowsUp;
        if (box.form == Scene::Form::Stack)
            placeLayers(id);
        if (box.form != Scene::Form::Open)
            return;
        Inside& inside = m_insides.at(id);
        if (flowsUp)
            inside.layout.flip();
        inside.layout.moveBy({corner.x() + inside.origin.x(), corner.y() + inside.origin.y()});
        for (const ItemId child : m_items[id].children) {
            const Point centre = inside.layout.centres[m_items[child].position];
            const QSizeF half = extentOf(child) / 2;
            place(child, {centre.x - half.width(), centre.y - half.height()},
                  flowsUp != (m_items[child].arm == Arm::Up));
        }
    }

    void placeLayers(ItemId stack) {
        const Scene::Box& box = m_scene.boxes[stack];
        for (const ItemId layer : m_items[stack].children) {
            if (layer == box.beside)
                place(layer, box.rect.topRight() + QPointF(besideGap, BoxStyle::leadLength), false);
            else
                m_scene.boxes[layer].rect = m_scene.cellOf(layer);
        }
    }

    [[nodiscard]] std::vector<Waypoint> pointsOf(std::size_t index) const {
        const Wire& wire = m_scene.wires[index];
        std::vector<Waypoint> points;
        for (const Wiring::Piece& piece : m_wiring.pieces[index])
            std::ranges::copy(m_insides.at(piece.group).layout.routes[piece.edge], std::back_inserter(points));
        // The layout knows neither the leads, nor where a stack ends that has a layer beside it.
        const QRectF& top = m_scene.boxes[m_wiring.tops[index]].rect;
        const Scene::Box& from = m_scene.boxes[wire.connection.from];
        const Scene::Box& to = m_scene.boxes[wire.connection.to];
        if (wire.kind == Wire::Kind::LeadIn)
            points.insert(points.begin(), {points.front().x, top.top() - BoxStyle::leadLength});
        else if (from.beside != none<ItemId>)
            points.insert(points.begin(), {points.front().x, from.flowsUp ? from.rect.top() : from.rect.bottom()});
        if (wire.kind == Wire::Kind::LeadOut)
            points.push_back({points.back().x, top.bottom() + BoxStyle::leadLength});
        else if (to.beside != none<ItemId> && to.flowsUp)
            points.push_back({points.back().x, to.rect.bottom()});
        return points;
    }

    /// Skips run level from one box's right side to the other's left, and change height between the arms.
    /// Those that share a side keep the order in which their tensors are made, so they do not cross.
    void routeSkips() {
        std::map<ItemId, std::vector<std::size_t>> skipsAt;
        for (std::size_t index = 0; index < m_scene.wires.size(); ++index)
            if (const Wire& wire = m_scene.wires[index]; wire.kind == Wire::Kind::Skip)
                for (const ItemId end : {wire.connection.from, wire.connection.to})
                    skipsAt[end].push_back(index);
        // Wires are in the order of their readers, and the last reader takes the first tensor.
        const auto heightAt = [&](ItemId end, std::size_t index) {
            const std::vector<std::size_t>& skips = skipsAt[end];
            const QRectF& rect = m_scene.boxes[end].rect;
            const double share = (static_cast<double>(std::ranges::find(skips, index) - skips.begin()) + 0.5) /
                                 static_cast<double>(skips.size());
            return std::round(m_scene.boxes[m_wiring.tops[index]].flowsUp ? rect.top() + (rect.height() * share)
                                                                          : rect.bottom() - (rect.height() * share));
        };
        for (std::size_t index = 0; index < m_scene.wires.size(); ++index) {
            constexpr double labelRoom = 104;
            Wire& wire = m_scene.wires[index];
            if (wire.kind != Wire::Kind::Skip)
                continue;
            const Layout& arms = m_insides.at(m_wiring.tops[index]).layout;
            const double start = heightAt(wire.connection.from, index);
            const double end = heightAt(wire.connection.to, index);
            route(wire, {{m_scene.boxes[wire.connection.from].rect.right(), start, true},
                         {arms.gutterLeft, start, true},
                         {arms.gutterRight - labelRoom, end, true},
                         {m_scene.boxes[wire.connection.to].rect.left(), end, true}});
        }
    }

    const IdVector<ItemId, Item>& m_items;
    LayoutService& m_layouts;
    BoxSizer m_sizer;
    Scene m_scene;
    Wiring m_wiring;
    std::unordered_map<ItemId, Inside> m_insides;
};

} // namespace

Result<ScenePtr> buildScene(const OutlinePtr& outline, const Expansion& expansion, const BoxStyle& style,
                            LayoutService& layouts, const JobContext& job) {
    return SceneBuilder(outline, style, layouts).run(expansion, job);
}

} // namespace halfscope::ui
