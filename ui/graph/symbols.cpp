#include "ui/graph/symbols.h"

#include "ui/graph/box_style.h"

namespace halfscope::ui {

QPen screenPen(const QColor& color, double width, Qt::PenStyle style) {
    QPen pen(color, width, style);
    pen.setCosmetic(true); // Qt has a much faster path for those of one pixel.
    return pen;
}

void paintText(QPainter& painter, const QFont& font, const QColor& color, const QRectF& rect, const QString& text,
               Qt::Alignment alignment) {
    painter.setFont(font);
    painter.setPen(color);
    const QFontMetricsF metrics(font);
    // Measuring costs as much as drawing, and most text is far too short to need it.
    const bool surelyFits = static_cast<double>(text.size() * font.pixelSize()) * 0.9 < rect.width();
    const QString shown = surelyFits ? text : metrics.elidedText(text, Qt::ElideMiddle, rect.width() + 1);
    const double left =
        alignment == Qt::AlignLeft ? rect.left() : rect.center().x() - (metrics.horizontalAdvance(shown) / 2);
    painter.drawText(QPointF(left, rect.center().y() + (font.pixelSize() * 0.36)), shown);
}

void paintRounded(QPainter& painter, const QRectF& rect, double radius, const QBrush& fill, const QPen& pen) {
    painter.setPen(pen);
    painter.setBrush(fill);
    painter.drawRoundedRect(rect, radius, radius);
}

void paintChevron(QPainter& painter, const Theme& theme, QPointF centre, bool isOpen) {
    const QPolygonF closed{{-2, -3.5}, {2.5, 0}, {-2, 3.5}};
    const QPolygonF open{{-3.5, -2}, {3.5, -2}, {0, 2.5}};
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.edge);
    painter.drawConvexPolygon((isOpen ? open : closed).translated(centre));
}

void paintCastMark(QPainter& painter, const Theme& theme, QPointF centre) {
    painter.setPen(screenPen(theme.faintText));
    painter.setBrush(theme.canvas);
    painter.drawEllipse(centre, 3.5, 3.5);
    painter.setBrush(theme.faintText);
    painter.drawPie(QRectF(centre - QPointF(3.5, 3.5), QSizeF(7, 7)), 90 * 16, 180 * 16);
}

void paintCopyMark(QPainter& painter, const Theme& theme, QPointF centre) {
    painter.setPen(screenPen(theme.canvas));
    painter.setBrush(theme.caution);
    painter.drawConvexPolygon(QPolygonF{{0, -6}, {6, 0}, {0, 6}, {-6, 0}}.translated(centre));
}

void paintFusedOutline(QPainter& painter, const Theme& theme, const QRectF& rect) {
    paintRounded(painter, rect, BoxStyle::cornerRadius + 2, Qt::NoBrush, screenPen(theme.edge, 1, Qt::DashLine));
}

} // namespace halfscope::ui
