#pragma once

// The small things that the graph is drawn of. The legend shows some of them too.

#include "ui/widgets/theme.h"

#include <QPainter>

namespace halfscope::ui {

/// It is as wide at every zoom.
QPen screenPen(const QColor& color, double width = 1, Qt::PenStyle style = Qt::SolidLine);

/// One line, centred in height, and cut in the middle if it is too long.
void paintText(QPainter& painter, const QFont& font, const QColor& color, const QRectF& rect, const QString& text,
               Qt::Alignment alignment = Qt::AlignLeft);
void paintRounded(QPainter& painter, const QRectF& rect, double radius, const QBrush& fill,
                  const QPen& pen = Qt::NoPen);
void paintChevron(QPainter& painter, const Theme& theme, QPointF centre, bool isOpen);

void paintCastMark(QPainter& painter, const Theme& theme, QPointF centre);
void paintCopyMark(QPainter& painter, const Theme& theme, QPointF centre);
void paintFusedOutline(QPainter& painter, const Theme& theme, const QRectF& rect);

} // namespace halfscope::ui
