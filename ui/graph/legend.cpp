#include "ui/graph/legend.h"

#include <QPainter>

namespace halfscope::ui {
namespace {

constexpr int markWidth = 24;
constexpr int gap = 12;

} // namespace

Legend::Legend(GraphView& view) : m_view(view) {
    setAccessibleName("Legend");
    QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
    connect(&view, &GraphView::lookChanged, this, [this] {
        if (const QString description = names().join(", "); description != accessibleDescription()) {
            setAccessibleDescription(description);
            updateGeometry();
            update();
        }
    });
}

QStringList Legend::names() const {
    QStringList names;
    for (const Swatch& swatch : legendOf(m_view.colorMode()))
        names << swatch.name;
    names << "Cast" << "Copy";
    if (m_view.document().analysis().isFused)
        names << "Fused";
    return m_view.colorMode() == ColorMode::Precision ? names : names << "Blocked";
}

std::vector<QPoint> Legend::positions(int width) const {
    std::vector<QPoint> positions;
    QPoint next(gap / 2, 2);
    for (const QString& name : names()) {
        const int length = markWidth + fontMetrics().horizontalAdvance(name);
        if (next.x() + length > width && !positions.empty())
            next = {gap / 2, next.y() + rowHeight};
        positions.push_back(next);
        next.rx() += length + gap;
    }
    return positions;
}

int Legend::heightForWidth(int width) const {
    return positions(width).back().y() + rowHeight + 2;
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const BoxStyle style(font());
    const std::vector<Swatch> swatches = legendOf(m_view.colorMode());
    const std::vector<QPoint> places = positions(width());
    const QStringList labels = names();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t index = 0; index < places.size(); ++index) {
        const QRectF mark(places[index] + QPointF(0.5, 3.5), QSizeF(19, 15));
        if (index < swatches.size()) {
            painter.setPen(swatches[index].hue);
            painter.setBrush(theme.tint(swatches[index].hue));
            painter.drawRoundedRect(mark, 3, 3);
            painter.setFont(style.detail);
            painter.setPen(theme.ink(swatches[index].hue));
            painter.drawText(mark, Qt::AlignCenter, swatches[index].glyph);
        } else if (index == swatches.size()) {
            paintCastMark(painter, theme, mark.center());
        } else if (index == swatches.size() + 1) {
            paintCopyMark(painter, theme, mark.center());
        } else if (labels[static_cast<qsizetype>(index)] == "Fused") {
            paintFusedOutline(painter, theme, mark);
        } else {
            paintBlockedTag(painter, theme, style.detail, mark.center());
        }
        painter.setFont(font());
        painter.setPen(theme.text);
        painter.drawText(QRect(places[index] + QPoint(markWidth, 0), QSize(width(), rowHeight)), Qt::AlignVCenter,
                         labels[static_cast<qsizetype>(index)]);
    }
}

} // namespace halfscope::ui
