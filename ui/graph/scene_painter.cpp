#include "ui/graph/scene_painter.h"

#include "core/base/text.h"

#include <QPainter>

namespace halfscope::ui {
namespace {

// The zooms at which each kind of detail appears.
constexpr double showsEdges = 0.08;
constexpr double showsShapes = 0.3;
constexpr double showsTitles = 0.3;
constexpr double showsDetails = 0.55;
constexpr double showsTensors = 1.25;

constexpr double cornerRadius = 6;
constexpr double fadedOpacity = 0.22;
constexpr double shortestEdgeLabel = 56;
constexpr double longestEdgeLabel = 190;

QPen thinPen(const QColor& color, Qt::PenStyle style = Qt::SolidLine) {
    QPen pen(color, 1, style);
    pen.setCosmetic(true); // Qt has a much faster path for these.
    return pen;
}

/// "f32 1×320×64×64": the shape that a profile saw, or else the inferred one without its long formulas.
QString labelOf(const Analysis& analysis, const Link& link) {
    constexpr std::size_t longestSymbol = 16;
    if (link.values.size() > 1)
        return toQt(countOf(link.values.size(), "tensor"));
    ValueType type = analysis.plan->model().values[link.values.front()].type;
    if (const auto& seen = analysis.ranges->tensors[link.values.front()]; seen && seen->largestShape())
        std::ranges::transform(*seen->largestShape(), std::back_inserter(type.shape.emplace()),
                               [](std::int64_t size) { return Dim{size}; });
    if (type.shape)
        for (Dim& dim : *type.shape)
            dim.symbol = dim.symbol.size() > longestSymbol ? "…" : dim.symbol;
    return toQt(describeType(type)).replace("float", "f").replace("int", "i") + ' ' +
           toQt(describeShape(type.shape)).remove(' ');
}

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Look& look, const QRectF& area, double zoom)
        : m_painter(painter), m_look(look), m_scene(look.scene), m_outline(*look.scene.outline), m_theme(look.theme),
          m_area(area), m_zoom(zoom) {}

    void run() {
        paintInside(rootItem);
        m_painter.setOpacity(1);
        m_painter.setRenderHint(QPainter::Antialiasing);
        QPen pen(m_theme.accent, 2.5);
        pen.setCosmetic(true);
        m_painter.setPen(pen);
        m_painter.setBrush(Qt::NoBrush);
        const double gap = 2 / m_zoom;
        for (const ItemId item : m_look.selected)
            if (const QRectF& rect = m_scene.boxes[item].rect; rect.intersects(m_area))
                m_painter.drawRoundedRect(clipped(rect.adjusted(-gap, -gap, gap, gap)), cornerRadius + gap,
                                          cornerRadius + gap);
    }

private:
    [[nodiscard]] bool isSelected(ItemId item) const { return std::ranges::binary_search(m_look.selected, item); }
    [[nodiscard]] bool isFaded(ItemId item) const { return m_look.traced && !(*m_look.traced)[item]; }
    [[nodiscard]] const ItemFacts& factsOf(ItemId item) const { return (*m_look.analysis.facts)[item]; }

    /// An open group can be a million pixels high, far more than the rasterizer takes.
    [[nodiscard]] QRectF clipped(const QRectF& rect) const {
        const double margin = 20 + (20 / m_zoom);
        return rect & m_area.adjusted(-margin, -margin, margin, margin);
    }

    void paintInside(ItemId id) {
        const Item& group = m_outline.items[id];
        if (m_zoom >= showsEdges)
            paintLinks(group, m_scene.boxes[id]);
        for (const ItemId child : group.children) {
            const QRectF& rect = m_scene.boxes[child].rect;
            if (!rect.intersects(m_area))
                continue;
            m_painter.setOpacity(isFaded(child) ? fadedOpacity : 1);
            constexpr double smallestOpen = 12;
            if (m_scene.isOpen(child) && rect.height() * m_zoom >= smallestOpen) {
                paintOpenGroup(child, rect);
                paintInside(child);
            } else {
                paintBox(child, rect);
            }
        }
    }

    void paintLinks(const Item& group, const Scene::Box& box) {
        const QRectF area =
            m_area.translated(-box.origin).adjusted(m_zoom >= showsTensors ? -longestEdgeLabel : 0, 0, 0, 0);
        const QTransform transform = m_painter.transform();
        m_painter.translate(box.origin);
        m_painter.setRenderHint(QPainter::Antialiasing);
        for (std::size_t index = 0; index < group.links.size(); ++index)
            if (const Route& route = box.inside->routes[index]; route.bounds.intersects(area))
                paintLink(group, group.links[index], route);
        m_painter.setTransform(transform);
    }

    void paintLink(const Item& group, const Link& link, const Route& route) {
        const ItemId from = group.children[link.from];
        const ItemId to = group.children[link.to];
        const QColor& color = isSelected(from) || isSelected(to) ? m_theme.accent : m_theme.edge;
        m_painter.setOpacity(isFaded(from) || isFaded(to) ? fadedOpacity : 1);
        m_painter.setPen(thinPen(color));
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawPath(route.path);
        if (m_zoom < showsShapes)
            return;
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(color);
        m_painter.drawConvexPolygon(route.arrow);
        const Plan& plan = *m_look.analysis.plan;
        if (hasCast(plan, m_outline, group, link))
            paintCastMark(m_painter, m_theme, route.middle);
        if (hasCopy(*m_look.analysis.placement, link))
            paintCopyMark(m_painter, m_theme, route.path.pointAtPercent(0.72));
        if (m_zoom < showsTensors)
            return;
        if (const double room = roomBeside(group, route); room > shortestEdgeLabel)
            paintText(m_look.style.edge, m_theme.faintText, {route.middle.x() + 7, route.middle.y() - 7, room, 14},
                      labelOf(m_look.analysis, link));
    }

    /// The free width to the right of an edge's middle, up to the next edge, box or border.
    [[nodiscard]] double roomBeside(const Item& group, const Route& route) const {
        const ItemId id = m_outline.items[group.children.front()].parent;
        const Scene::Box& box = m_scene.boxes[id];
        double room = id == rootItem
                          ? longestEdgeLabel
                          : std::min(longestEdgeLabel, box.rect.right() - box.origin.x() - route.middle.x() - 10);
        const auto avoid = [&](const QRectF& obstacle) {
            if (obstacle.left() > route.middle.x() && obstacle.top() < route.middle.y() + 5 &&
                obstacle.bottom() > route.middle.y() - 5)
                room = std::min(room, obstacle.left() - route.middle.x() - 10);
        };
        for (const Route& other : box.inside->routes)
            avoid({other.middle - QPointF(0, 5), QSizeF(1, 10)});
        for (const ItemId child : group.children)
            avoid(m_scene.boxes[child].rect.translated(-box.origin));
        return room;
    }

    void paintOpenGroup(ItemId id, const QRectF& rect) {
        const Item& item = m_outline.items[id];
        const Swatch swatch = m_look.swatchOf(id);
        const QRectF shown = clipped(rect);
        m_painter.setRenderHint(QPainter::Antialiasing, false);
        m_painter.fillRect(shown, mix(m_theme.canvas, m_theme.text, item.depth % 2 == 1 ? 0.035F : 0.0F));
        const QRectF header(rect.topLeft(), QSizeF(rect.width(), BoxStyle::headerHeight - 4));
        if (header.intersects(m_area))
            m_painter.fillRect(clipped(header), m_theme.tint(swatch.hue, 0.6F));
        m_painter.setPen(thinPen(mix(m_theme.canvas, swatch.hue, 0.7F)));
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawRect(shown);
        if (m_zoom >= showsTitles && header.intersects(m_area))
            paintTitle(id, swatch, header.adjusted(BoxStyle::padding, 0, -BoxStyle::padding, 0));
    }

    void paintBox(ItemId id, const QRectF& rect) {
        const Item& item = m_outline.items[id];
        const ItemFacts& facts = factsOf(id);
        const Swatch swatch = m_look.swatchOf(id);
        if (m_zoom < showsShapes) {
            m_painter.setRenderHint(QPainter::Antialiasing, false);
            const QSizeF pixel(1 / m_zoom, 1 / m_zoom);
            m_painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo(pixel)), m_theme.tint(swatch.hue, 2));
            return;
        }
        const bool isRemoved = item.node != none<NodeId> && m_look.analysis.plan->nodes[item.node].isRemoved();
        const bool isEnd = item.kind == Item::Kind::Input || item.kind == Item::Kind::Output;
        const double radius = isEnd ? 16 : cornerRadius;
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.setPen(thinPen(mix(swatch.hue, m_theme.text, 0.15F), isRemoved ? Qt::DashLine : Qt::SolidLine));
        m_painter.setBrush(m_theme.tint(swatch.hue, isRemoved ? 0.3F : 1));
        if (item.repeats > 0)
            for (const double offset : {6.0, 3.0})
                m_painter.drawRoundedRect(rect.translated(offset, -offset), radius, radius);
        m_painter.drawRoundedRect(rect, radius, radius);
        if (m_look.analysis.isFused && (*m_look.analysis.isFused)[id])
            paintFusedOutline(m_painter, m_theme, rect.adjusted(-3, -3, 3, 3));
        if (item.isGroup() && facts.blocked > 0) {
            const double share = std::max(0.03, static_cast<double>(facts.blocked) / facts.nodes);
            m_painter.fillRect(
                QRectF(rect.left() + radius, rect.bottom() - 3, (rect.width() - (2 * radius)) * share, 2.5),
                m_theme.text);
        }

        QRectF line(rect.left() + BoxStyle::padding, rect.top() + BoxStyle::verticalPadding,
                    rect.width() - (2 * BoxStyle::padding), BoxStyle::titleHeight);
        paintTitle(id, swatch, line);
        if (facts.fallbacks > 0 && m_look.mode != ColorMode::Placement)
            paintTag(rect.topRight(), "CPU");
        else if (facts.copies > 0 && m_look.mode == ColorMode::Placement)
            paintTag(rect.topRight(), facts.copies == 1 ? "1 copy" : QString("%1 copies").arg(facts.copies));
        if (m_zoom < showsDetails)
            return;
        line = {line.bottomLeft(), QSizeF(line.width() + 1, BoxStyle::lineHeight)};
        const auto addLine = [&](const QColor& color, const QString& text) {
            paintText(m_look.style.detail, color, line, text);
            line.translate(0, BoxStyle::lineHeight);
        };
        QString detail = item.isGroup() ? summaryOf(facts) : toQt(item.detail);
        if (const ItemMark mark = m_look.marks ? (*m_look.marks)[id] : ItemMark(); mark.swatch && item.isGroup())
            detail = toQt(formatCount(mark.count)) + ' ' + mark.swatch->name.toLower();
        else if (item.isGroup() && QFontMetricsF(m_look.style.detail).horizontalAdvance(detail) > line.width())
            detail = detail.section(" · ", 1); // The count of nodes matters least.
        if (item.isGroup() || !item.detail.empty())
            addLine(mix(m_theme.faintText, m_theme.text, 0.4F), detail);
        for (const QString& stubs : stubLinesOf(m_outline, item))
            addLine(m_theme.accent, stubs);
    }

    void paintTitle(ItemId id, const Swatch& swatch, QRectF line) {
        const Item& item = m_outline.items[id];
        const ItemFacts& facts = factsOf(id);
        if (item.isGroup()) {
            paintChevron({line.left() + 4, line.center().y()}, m_scene.isOpen(id));
            line.setLeft(line.left() + BoxStyle::chevronWidth);
        }
        const bool hasTag =
            facts.blocked > 0 && (!item.isGroup() || facts.half == 0) && m_look.mode != ColorMode::Precision;
        const double right = line.right() + 3 - (hasTag ? 20 : 0);
        if (hasTag)
            paintBlockedTag(m_painter, m_theme, m_look.style.detail, {line.right() - 6, line.center().y()});
        if (!swatch.glyph.isEmpty())
            paintText(m_look.style.detail, m_theme.ink(swatch.hue), {right - 15, line.top(), 15, line.height()},
                      swatch.glyph, Qt::AlignHCenter);
        paintText(m_look.style.title, m_theme.text, line.adjusted(0, 0, 1 - BoxStyle::badgeWidth, 0), titleOf(item));
    }

    void paintTag(QPointF corner, const QString& text) {
        const double width = QFontMetricsF(m_look.style.edge).horizontalAdvance(text) + 8;
        const QRectF tag(corner - QPointF(width + 4, 6), QSizeF(width, 11));
        m_painter.setPen(thinPen(m_theme.text));
        m_painter.setBrush(m_theme.canvas);
        m_painter.drawRoundedRect(tag, 3, 3);
        paintText(m_look.style.edge, m_theme.text, tag, text, Qt::AlignHCenter);
    }

    void paintChevron(QPointF centre, bool isOpen) {
        const QPolygonF closed{{-2, -4}, {3, 0}, {-2, 4}};
        const QPolygonF open{{-4, -2}, {4, -2}, {0, 3}};
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_theme.faintText);
        m_painter.drawConvexPolygon((isOpen ? open : closed).translated(centre));
    }

    void paintText(const QFont& font, const QColor& color, const QRectF& rect, const QString& text,
                   Qt::Alignment alignment = Qt::AlignLeft) {
        m_painter.setFont(font);
        m_painter.setPen(color);
        const QFontMetricsF metrics(font);
        // Measuring costs as much as drawing, and most text is far too short to need it.
        const bool surelyFits =
            alignment == Qt::AlignLeft && static_cast<double>(text.size() * font.pixelSize()) * 0.9 < rect.width();
        const QString shown = surelyFits ? text : metrics.elidedText(text, Qt::ElideMiddle, rect.width());
        const double left =
            alignment == Qt::AlignLeft ? rect.left() : rect.center().x() - (metrics.horizontalAdvance(shown) / 2);
        m_painter.drawText(QPointF(left, rect.center().y() + (font.pixelSize() * 0.36)), shown);
    }

    QPainter& m_painter;
    const Look& m_look;
    const Scene& m_scene;
    const Outline& m_outline;
    const Theme& m_theme;
    QRectF m_area;
    double m_zoom;
};

} // namespace

Swatch Look::swatchOf(ItemId item) const {
    if (!marks)
        return ui::swatchOf((*analysis.facts)[item], mode);
    return (*marks)[item].swatch ? *(*marks)[item].swatch : ui::swatchOf(RiskLevel::NotFloat);
}

void paintScene(QPainter& painter, const Look& look, const QRectF& area, double zoom) {
    painter.save();
    ScenePainter(painter, look, area, zoom).run();
    painter.restore();
}

bool hasCast(const Plan& plan, const Outline& outline, const Item& group, const Link& link) {
    if (const Item& target = outline.items[group.children[link.to]]; target.kind == Item::Kind::Output)
        return plan.values[target.value].made != plan.atBoundary(mainGraph, target.value);
    return std::ranges::any_of(link.uses, [&](const Use& use) { return plan.castsInput(use.node, use.slot); });
}

bool hasCopy(const Placement& placement, const Link& link) {
    return std::ranges::any_of(link.uses,
                               [&](const Use& use) { return hasSlot(placement.copiedInputs[use.node], use.slot); });
}

void paintFusedOutline(QPainter& painter, const Theme& theme, const QRectF& rect) {
    painter.setPen(thinPen(theme.text, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(rect, cornerRadius, cornerRadius);
}

void paintCopyMark(QPainter& painter, const Theme& theme, QPointF centre) {
    painter.setPen(thinPen(theme.text));
    painter.setBrush(swatchOf(RiskLevel::Warning).hue);
    painter.drawConvexPolygon(QPolygonF{{0, -5}, {5, 0}, {0, 5}, {-5, 0}}.translated(centre));
}

QString summaryOf(const ItemFacts& facts) {
    return toQt(countOf(facts.nodes, "node") +
                (facts.blocked > 0 ? formatted(" · {} blocked", formatCount(facts.blocked)) : "") +
                (facts.onCpu > 0 ? formatted(" · {}% CPU", std::max(1U, 100 * facts.onCpu / facts.nodes)) : ""));
}

void paintCastMark(QPainter& painter, const Theme& theme, QPointF centre) {
    painter.setPen(thinPen(theme.text));
    painter.setBrush(theme.canvas);
    painter.drawEllipse(centre, 4, 4);
    painter.setBrush(theme.text);
    painter.drawPie(QRectF(centre - QPointF(4, 4), QSizeF(8, 8)), 90 * 16, 180 * 16);
}

void paintBlockedTag(QPainter& painter, const Theme& theme, const QFont& font, QPointF centre) {
    const QRectF rect(centre - QPointF(9.5, 7), QSizeF(19, 14));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.text);
    painter.drawRoundedRect(rect, 3, 3);
    painter.setFont(font);
    painter.setPen(theme.canvas);
    painter.drawText(rect, Qt::AlignCenter, "32");
}

} // namespace halfscope::ui
