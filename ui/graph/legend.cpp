#include "ui/graph/legend.h"

#include "ui/graph/overlay.h"

namespace halfscope::ui {
namespace {

constexpr int markWidth = 24;
constexpr int gap = 12;

} // namespace

Legend::Legend(GraphView& view) : QWidget(&view), m_view(view) {
    setAccessibleName("Legend");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFont(fontOf(TypeSize::Small));
    connect(&view, &GraphView::lookChanged, this, [this] {
        if (const QString description = names().join(", "); description != accessibleDescription()) {
            setAccessibleDescription(description);
            update();
        }
    });
}

QStringList Legend::names() const {
    QStringList names;
    for (const Swatch& swatch : m_view.legend())
        names << swatch.name;
    if (m_view.hasMarks())
        return names;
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

QSize Legend::sizeWithin(int width) const {
    const std::vector<QPoint> places = positions(width);
    const QStringList labels = names();
    QSize size(0, 0);
    for (qsizetype index = 0; index < labels.size(); ++index)
        size =
            size.expandedTo({places[index].x() + markWidth + fontMetrics().horizontalAdvance(labels[index]) + gap / 2,
                             places[index].y() + rowHeight + 2});
    return size.boundedTo({width, size.height()});
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const BoxStyle style(font());
    const std::vector<Swatch> swatches = m_view.legend();
    const std::vector<QPoint> places = positions(width());
    const QStringList labels = names();
    paintOverlayGround(*this);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t index = 0; index < places.size(); ++index) {
        const QRectF mark(places[index] + QPointF(0.5, 4.5), QSizeF(19, 15));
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
