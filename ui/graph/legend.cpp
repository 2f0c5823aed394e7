#include "ui/graph/legend.h"

#include "ui/graph/overlay.h"
#include "ui/graph/symbols.h"

namespace halfscope::ui {
namespace {

constexpr int sampleWidth = 20;
constexpr int textIndent = sampleWidth + 5;
constexpr int entryGap = 12;

} // namespace

Legend::Legend(GraphView& view) : QWidget(&view), m_view(view) {
    setAccessibleName("Legend");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFont(fontOf(TypeSize::Small));
    connect(&view, &GraphView::lookChanged, this, &Legend::collectEntries);
}

void Legend::collectEntries() {
    using enum Entry::Kind;
    if (!m_view.document().isLoaded())
        return;
    const Analysis& analysis = m_view.document().analysis();
    const ItemFacts& facts = (*analysis.facts)[rootItem];
    m_entries.clear();
    QStringList names;
    const auto addIf = [&](bool isPresent, Entry::Kind kind, const Swatch& swatch) {
        if (isPresent) {
            m_entries.push_back({kind, swatch});
            names << swatch.name;
        }
    };
    if (m_view.hasMarks() || m_view.colorMode() != ColorMode::Risk) {
        for (const Swatch& swatch : m_view.legend())
            addIf(true, Fill, swatch);
    } else {
        addIf(facts.breaking > 0, Fill, breakingSwatch());
        addIf(!peakSwatch(facts.shareOfLimit).isNeutral(), Ramp, {.name = "Peak over 1% of the limit"});
        addIf(facts.kept > 0, Outline, keptSwatch());
    }
    if (!m_view.hasMarks()) {
        addIf(analysis.plan == analysis.exportedPlan() && analysis.plan->totals.addedCasts > 0, Cast, {.name = "Cast"});
        addIf(m_view.colorMode() == ColorMode::Placement && facts.copies > 0, Copy, {.name = "Copy"});
        addIf(analysis.isFused != nullptr, Fused, {.name = "Fused"});
    }
    setAccessibleDescription(names.join(", "));
    update();
}

std::vector<QRect> Legend::places(int width) const {
    std::vector<QRect> places;
    QPoint next(gridStep, 2);
    for (const Entry& entry : m_entries) {
        const int length = textIndent + fontMetrics().horizontalAdvance(entry.swatch.name) + 1;
        if (next.x() + length + gridStep > width && !places.empty())
            next = {gridStep, next.y() + rowHeight};
        places.emplace_back(next, QSize(length, rowHeight));
        next.rx() += length + entryGap;
    }
    return places;
}

QSize Legend::sizeWithin(int width) const {
    QSize size(0, 0);
    for (const QRect& place : places(width))
        size = size.expandedTo({std::min(width, place.x() + place.width() + gridStep), place.y() + place.height() + 2});
    return size;
}

void Legend::paintSample(QPainter& painter, const Entry& entry, const QRectF& rect) const {
    const Theme theme(palette());
    const QColor& hue = entry.swatch.hue;
    switch (entry.kind) {
    case Entry::Kind::Cast: paintCastMark(painter, theme, rect.center()); break;
    case Entry::Kind::Copy: paintCopyMark(painter, theme, rect.center()); break;
    case Entry::Kind::Fused: paintFusedOutline(painter, theme, rect); break;
    case Entry::Kind::Ramp: {
        QLinearGradient ramp(rect.topLeft(), rect.topRight());
        ramp.setStops({{0, peakSwatch(0.011F).hue}, {1, peakSwatch(2).hue}});
        paintRounded(painter, rect, 3, ramp);
        break;
    }
    case Entry::Kind::Fill:
    case Entry::Kind::Outline:
        paintRounded(painter, rect, 3, theme.tint(hue, entry.kind == Entry::Kind::Fill ? 0.7F : 0.2F), screenPen(hue));
        paintText(painter, BoxStyle(font()).edge, theme.ink(hue), rect, entry.swatch.glyph, Qt::AlignHCenter);
    }
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    paintOverlayGround(*this);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<QRect> rects = places(width());
    for (std::size_t index = 0; index < rects.size(); ++index) {
        paintSample(painter, m_entries[index],
                    {rects[index].topLeft() + QPointF(0.5, 5.5), QSizeF(sampleWidth - 1, 13)});
        painter.setFont(font());
        painter.setPen(Theme(palette()).faintText);
        painter.drawText(rects[index].adjusted(textIndent, 0, 0, 0), Qt::AlignVCenter, m_entries[index].swatch.name);
    }
}

} // namespace halfscope::ui
