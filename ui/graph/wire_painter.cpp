#include "ui/graph/wire_painter.h"

#include "ui/graph/box_painter.h"
#include "ui/graph/captions.h"
#include "ui/graph/symbols.h"

namespace halfscope::ui {
namespace {

constexpr double showsWires = 0.06;
constexpr double showsLabels = 0.7;
constexpr double longestLabel = 160;

/// Whether the runtime would copy it between the CPU and the GPU.
bool hasCopy(const Placement& placement, const Wire& wire) {
    return std::ranges::any_of(wire.uses,
                               [&](const Use& use) { return hasSlot(placement.copiedInputs[use.node], use.slot); });
}

bool isFollowed(const Look& look, const Connection& connection) {
    return (look.hovered && *look.hovered == connection) ||
           std::ranges::count(connection.values, look.selectedValue) > 0;
}

bool touchesSelection(const Look& look, const Connection& connection) {
    if (look.selectedValue != none<ValueId>)
        return false;
    if (look.selected.size() != 1)
        return look.isSelected(connection.from) || look.isSelected(connection.to);
    const Outline& outline = *look.scene.outline;
    return outline.contains(look.selected.front(), connection.from) !=
           outline.contains(look.selected.front(), connection.to);
}

void paintLine(QPainter& painter, const Look& look, const Wire& wire, const QPen& pen, double zoom) {
    painter.setOpacity(std::min(look.opacityOf(wire.connection.from), look.opacityOf(wire.connection.to)));
    painter.setPen(pen);
    painter.setBrush(Qt::NoBrush);
    painter.drawPath(wire.path);
    if (zoom < showsShapes)
        return;
    const QPointF tip = wire.path.currentPosition();
    const QPointF across = wire.heading.transposed() * 3;
    painter.setPen(Qt::NoPen);
    painter.setBrush(pen.color());
    painter.drawConvexPolygon(QPolygonF{tip, tip - wire.heading * 6 + across, tip - wire.heading * 6 - across});
    if (look.marks)
        return;
    if (look.mode == ColorMode::Placement && hasCopy(*look.analysis.placement, wire))
        paintCopyMark(painter, look.theme, wire.beforeEnd);
    else if (hasCast(look.analysis, wire))
        paintCastMark(painter, look.theme, wire.beforeEnd);
}

/// Writes each label at the first of its places that is free.
class Labeller {
public:
    Labeller(QPainter& painter, const Look& look, std::span<const ItemId> boxes)
        : m_painter(painter), m_look(look), m_metrics(look.style.edge) {
        for (const ItemId box : boxes)
            m_taken.push_back(look.scene.boxes[box].rect);
    }

    /// Keeps labels off the straight parts of a wire, and off its curves roughly.
    void avoid(const Wire& wire) {
        QPointF from = wire.path.elementAt(0);
        for (int index = 1; index < wire.path.elementCount(); ++index) {
            index += wire.path.elementAt(index).isCurveTo() ? 2 : 0;
            const QPointF to = wire.path.elementAt(index);
            m_taken.push_back(QRectF(std::exchange(from, to), to).normalized().adjusted(-0.5, -0.5, 0.5, 0.5));
        }
    }

    void label(const Wire& wire) {
        const Connection& ends = wire.connection;
        const auto& items = m_look.scene.outline->items;
        const QPointF start = wire.path.elementAt(0);
        const QPointF end = wire.path.currentPosition();
        const double flow = m_look.scene.boxes[ends.from].flowsUp ? -1 : 1;
        m_painter.setOpacity(std::min(m_look.opacityOf(ends.from), m_look.opacityOf(ends.to)));
        if (wire.kind == Wire::Kind::LeadIn)
            writeBeside(start + QPointF(0, 8), "from " + titleOf(items[ends.from]));
        else if (wire.kind == Wire::Kind::LeadOut)
            writeBeside(end - QPointF(0, 8), "to " + titleOf(items[ends.to]));
        else if (wire.kind == Wire::Kind::Skip)
            writeAbove(end - QPointF(12, 0), labelOf(m_look, ends));
        else if (items[ends.from].value == none<ValueId> && items[ends.to].value == none<ValueId> &&
                 std::ranges::count(m_labelled, ends.values.front()) == 0 && wire.path.elementAt(1).y != start.y() &&
                 writeBeside(start + QPointF(0, 10 * flow), labelOf(m_look, ends)))
            m_labelled.push_back(ends.values.front());
    }

private:
    bool writeBeside(QPointF point, const QString& text) {
        const QSizeF size(m_metrics.horizontalAdvance(text), 11);
        return write({point + QPointF(9, -5.5), size}, text) ||
               write({point - QPointF(9 + size.width(), 5.5), size}, text);
    }

    void writeAbove(QPointF point, const QString& text) {
        const QSizeF size(m_metrics.horizontalAdvance(text), 11);
        // It slides back along the skip until it is clear of the other boxes and wires.
        for (const double back : {0.0, 24.0, 48.0})
            if (write({point - QPointF(size.width() + back, 13), size}, text))
                return;
    }

    bool write(const QRectF& rect, const QString& text) {
        if (text.isEmpty() || std::ranges::any_of(m_taken, [&](const QRectF& taken) { return taken.intersects(rect); }))
            return false;
        m_taken.push_back(rect);
        paintText(m_painter, m_look.style.edge, mix(m_look.theme.faintText, m_look.theme.canvas, 0.1F),
                  rect.adjusted(0, 0, longestLabel, 0), text);
        return true;
    }

    QPainter& m_painter;
    const Look& m_look;
    QFontMetricsF m_metrics;
    std::vector<QRectF> m_taken;
    std::vector<ValueId> m_labelled;
};

} // namespace

void paintWires(QPainter& painter, const Look& look, const QRectF& area, double zoom, std::span<const ItemId> boxes) {
    if (zoom < showsWires)
        return;
    const QRectF reach = area.adjusted(-longestLabel, -BoxStyle::lineHeight, longestLabel, BoxStyle::lineHeight);
    std::vector<const Wire*> wires;
    for (const Wire& wire : look.scene.wires)
        if (wire.bounds.intersects(reach))
            wires.push_back(&wire);
    painter.setRenderHint(QPainter::Antialiasing);
    const QPen plain = screenPen(mix(look.theme.canvas, look.theme.text, 0.38F));
    for (const Wire* wire : wires)
        paintLine(painter, look, *wire, plain, zoom);
    // Wires share lanes, so those that stand out are painted over the others.
    for (const Wire* wire : wires)
        if (const bool isLit = isFollowed(look, wire->connection); isLit || touchesSelection(look, wire->connection))
            paintLine(painter, look, *wire, screenPen(look.theme.accent, isLit ? 2.5 : 1), zoom);
    if (zoom < showsLabels)
        return;
    Labeller labeller(painter, look, boxes);
    for (const Wire* wire : wires)
        labeller.avoid(*wire);
    for (const Wire* wire : wires)
        labeller.label(*wire);
}

bool hasCast(const Analysis& analysis, const Wire& wire) {
    const Plan& plan = *analysis.plan;
    if (analysis.plan != analysis.exportedPlan())
        return false;
    if (const Item& target = analysis.outline->items[wire.connection.to]; target.kind == Item::Kind::Output)
        return plan.values[target.value].made != plan.atBoundary(mainGraph, target.value);
    return std::ranges::any_of(wire.uses, [&](const Use& use) { return plan.castsInput(use.node, use.slot); });
}

} // namespace halfscope::ui
