#include "ui/graph/scene_painter.h"

#include "ui/graph/box_painter.h"
#include "ui/graph/symbols.h"
#include "ui/graph/wire_painter.h"

namespace halfscope::ui {
namespace {

/// Paints from the back to the front: the grounds of open groups, wires, closed boxes, the selection, names.
class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Look& look, const QRectF& area, double zoom)
        : m_painter(painter), m_look(look), m_scene(look.scene), m_items(look.scene.outline->items),
          m_theme(look.theme), m_area(area), m_zoom(zoom) {}

    void run() {
        collectInside(rootItem);
        for (const ItemId group : m_open)
            paintGround(group);
        paintWires(m_painter, m_look, m_area, m_zoom, m_closed);
        for (const ItemId box : m_closed)
            paintBox(m_painter, m_look, box, m_zoom);
        m_painter.setRenderHint(QPainter::Antialiasing);
        if (m_zoom >= showsTitles)
            for (const ItemId group : m_open)
                if (m_scene.boxes[group].rect.top() + BoxStyle::headerHeight > m_area.top())
                    paintHeader(m_painter, m_look, group);
        m_painter.setOpacity(1);
        for (const ItemId stack : m_stacksWithLayer)
            paintCallout(m_scene.boxes[stack].beside);
        for (const ItemId item : m_look.selected)
            paintRing(item);
        if (m_zoom < showsTitles)
            paintNames();
    }

private:
    /// An open group can be a million pixels high, far more than the rasterizer takes.
    [[nodiscard]] QRectF clipped(const QRectF& rect) const {
        const double margin = 20 + (20 / m_zoom);
        return rect & m_area.adjusted(-margin, -margin, margin, margin);
    }

    void collectInside(ItemId group) {
        for (const ItemId child : m_items[group].children)
            collect(child);
    }

    void collect(ItemId id) {
        constexpr double smallestOpen = 12;
        constexpr double tagRoom = 8;
        const Scene::Box& box = m_scene.boxes[id];
        if (!m_scene.extentOf(id).adjusted(-tagRoom, -tagRoom, tagRoom, tagRoom).intersects(m_area))
            return;
        if (m_scene.isOpen(id) && (m_zoom >= showsShapes || box.rect.height() * m_zoom >= smallestOpen)) {
            m_open.push_back(id);
            collectInside(id);
            return;
        }
        m_closed.push_back(id);
        if (box.beside != none<ItemId>) {
            m_stacksWithLayer.push_back(id);
            collect(box.beside);
        }
    }

    void paintGround(ItemId id) {
        const QRectF rect = clipped(m_scene.boxes[id].rect);
        const QPen border = screenPen(mix(m_theme.canvas, m_theme.text, 0.17F));
        m_painter.setOpacity(m_look.opacityOf(id));
        m_painter.setRenderHint(QPainter::Antialiasing, false);
        paintRounded(m_painter, rect, m_zoom < showsShapes ? 0 : 10, m_look.groundOf(id));
        m_painter.setRenderHint(QPainter::Antialiasing, m_zoom >= showsShapes);
        paintRounded(m_painter, rect, m_zoom < showsShapes ? 0 : 10, Qt::NoBrush, border);
    }

    /// Ties an open layer to its cell.
    void paintCallout(ItemId layer) {
        const QRectF cell = m_scene.cellOf(layer);
        const QRectF& stack = m_scene.boxes[m_items[layer].parent].rect;
        const QRectF& panel = m_scene.boxes[layer].rect;
        const double height = panel.top() + (BoxStyle::headerHeight / 2);
        paintRounded(m_painter, cell.adjusted(0, -1, 0, 1), 3, Qt::NoBrush, screenPen(m_theme.text, 1.5));
        m_painter.setPen(screenPen(m_theme.edge, 1, Qt::DashLine));
        m_painter.drawLine(QPointF(stack.right(), height), QPointF(panel.left(), height));
    }

    void paintRing(ItemId id) {
        const Scene::Box& box = m_scene.boxes[id];
        const bool isCell = box.form == Scene::Form::Cell;
        const double gap = isCell ? 0 : 2.5 / m_zoom;
        if (box.rect.intersects(m_area))
            paintRounded(m_painter, clipped(box.rect.adjusted(-gap, -gap, gap, gap)),
                         isCell ? 3 : BoxStyle::cornerRadius + gap, Qt::NoBrush, screenPen(m_theme.accent, 2));
    }

    /// From afar, names keep their size on the screen. Outer groups come first, and a name that finds no room is left
    /// out.
    void paintNames() {
        constexpr std::size_t mostTried = 120;
        std::vector<ItemId> named = m_open;
        std::ranges::copy_if(m_closed, std::back_inserter(named),
                             [&](ItemId id) { return m_items[id].isGroup() || m_zoom >= showsShapes; });
        std::ranges::stable_sort(named, {},
                                 [&](ItemId id) { return std::pair(!m_items[id].isGroup(), m_items[id].depth); });
        m_painter.scale(1 / m_zoom, 1 / m_zoom);
        for (const ItemId id : named | std::views::take(mostTried))
            paintName(id);
    }

    void paintName(ItemId id) {
        constexpr double height = 15;
        constexpr double longest = 200;
        const Item& item = m_items[id];
        const QRectF seen = m_scene.boxes[id].rect & m_area;
        const QRectF box(seen.topLeft() * m_zoom, seen.size() * m_zoom);
        const QFont& font = item.isGroup() ? m_look.style.detail : m_look.style.edge;
        const QString title = titleOf(item);
        const double width = std::min(QFontMetricsF(font).horizontalAdvance(title), longest) + 8;
        const bool isOpen = m_scene.isOpen(id);
        const bool isAtTop = isOpen || m_scene.boxes[id].form == Scene::Form::Stack;
        QRectF tag(box.center() - QPointF(width, height) / 2, QSizeF(width, height));
        if (isAtTop)
            tag.moveTopLeft(box.topLeft() - QPointF(0, box.top() > m_area.top() * m_zoom ? height / 2 : 0));
        const auto isTaken = [&] {
            return std::ranges::any_of(m_names, [&](const QRectF& other) { return other.intersects(tag); });
        };
        // The names of nested groups queue up below each other.
        for (int tries = 0; isOpen && tries < 3 && isTaken() && tag.bottom() + (3 * height) < box.bottom(); ++tries)
            tag.translate(0, height + 1);
        const bool fits = !isTaken() && width <= box.width() + 6 && box.height() >= height - 6;
        if (isTaken() && item.isGroup() && item.depth == 1)
            tag.moveLeft(box.right() + 4);
        if (isTaken() || seen.isEmpty() || (!item.isGroup() && !fits))
            return;
        m_names.push_back(tag);
        m_painter.setOpacity(m_look.opacityOf(id));
        const Swatch swatch = m_look.swatchOf(id);
        if (isAtTop || !fits)
            paintRounded(m_painter, tag, 4, swatch.isNeutral() || isOpen ? m_theme.canvas : m_theme.tint(swatch.hue),
                         screenPen(m_theme.hairline));
        paintText(m_painter, font, m_theme.text, tag.adjusted(4, 0, -3, 0), title);
    }

    QPainter& m_painter;
    const Look& m_look;
    const Scene& m_scene;
    const IdVector<ItemId, Item>& m_items;
    const Theme& m_theme;
    QRectF m_area;
    double m_zoom;
    std::vector<ItemId> m_open;
    std::vector<ItemId> m_closed;
    std::vector<ItemId> m_stacksWithLayer;
    std::vector<QRectF> m_names;
};

} // namespace

void paintScene(QPainter& painter, const Look& look, const QRectF& area, double zoom) {
    painter.save();
    ScenePainter(painter, look, area, zoom).run();
    painter.restore();
}

} // namespace halfscope::ui
