#pragma once

#include "ui/widgets/theme.h"

#include <QPainter>
#include <QWidget>

namespace halfscope::ui {

/// The height that the legend and the buttons take at the view's bottom.
inline constexpr int overlayRoom = rowHeight + (2 * gridStep);

/// The rounded ground of a widget that floats on the graph.
inline void paintOverlayGround(QWidget& widget) {
    const Theme theme(widget.palette());
    QPainter painter(&widget);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.hairline);
    painter.setBrush(theme.canvas);
    painter.drawRoundedRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
}

} // namespace halfscope::ui
