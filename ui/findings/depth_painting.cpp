// What a DepthChart paints by hand, around and over its curves.

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "ui/findings/depth_chart.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

constexpr double lineHeight = 13;

void paintPill(QPainter& painter, const QRectF& place, const QString& text, const QColor& fill, const QColor& outline,
               const QColor& ink) {
    painter.setPen(outline);
    painter.setBrush(fill);
    painter.drawRoundedRect(place, 4, 4);
    painter.setPen(ink);
    painter.drawText(place, Qt::AlignCenter,
                     QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, place.width() - 8));
}

void paintCross(QPainter& painter, QPointF centre, double reach) {
    painter.drawLine(centre + QPointF(-reach, -reach), centre + QPointF(reach, reach));
    painter.drawLine(centre + QPointF(-reach, reach), centre + QPointF(reach, -reach));
}

std::string_view stemOf(const Section& section) {
    return std::string_view(section.name).substr(0, section.name.size() - section.number.size());
}

} // namespace

void DepthChart::paintBackdrop(QPainter& painter) const {
    if (!m_content.profile)
        return;
    const QRectF area = axisRect()->rect();
    painter.setPen(Qt::NoPen);
    painter.setBrush(mix(m_theme.canvas, m_theme.text, 0.045F));
    painter.drawRoundedRect(QRectF(area.left(), laneLevel() - 6, area.width(), 12), 3, 3);
    painter.setPen(m_theme.faintText);
    painter.setFont(fontOf(TypeSize::Body));
    painter.drawText(QRectF(0, laneLevel() - 8, area.left() - 6, 16), Qt::AlignRight | Qt::AlignVCenter, "∞");

    painter.setRenderHint(QPainter::Antialiasing, false);
    const std::vector<Section>& sections = m_content.profile->axis.sections;
    for (std::size_t index = 1; index < sections.size(); ++index) {
        if (!span().contains(sections[index].start))
            continue;
        const double x = xAxis->coordToPixel(sections[index].start);
        const bool startsBody = sections[index].graph != sections[index - 1].graph;
        painter.setPen(startsBody ? m_theme.edge : m_theme.hairline);
        painter.drawLine(QLineF(x, startsBody ? area.top() : area.bottom(), x, area.bottom() + 5));
    }
    painter.setPen(m_theme.hairline);
    painter.drawLine(area.bottomLeft(), area.bottomRight());
    painter.drawLine(rect().bottomLeft(), rect().bottomRight());

    painter.setPen(m_theme.faintText);
    painter.setFont(fontOf(TypeSize::Small));
    GraphId named = mainGraph;
    for (const Section& section : sections)
        if (span().contains(section.start) && std::exchange(named, section.graph) != section.graph)
            painter.drawText(QPointF(xAxis->coordToPixel(section.start) + 4, area.top() + 11),
                             toQt(m_content.profile->model->graphs[section.graph].attribute));
}

void DepthChart::paintSectionNames(QPainter& painter) const {
    if (!m_content.profile)
        return;
    const QRectF area = axisRect()->rect();
    const std::vector<Section>& sections = m_content.profile->axis.sections;
    painter.setFont(fontOf(TypeSize::Small));
    const QFontMetricsF metrics(painter.font());
    const auto cellOf = [&](const Section& section) {
        return QRectF(QPointF(std::max(xAxis->coordToPixel(section.start), area.left()), area.bottom() + 3),
                      QPointF(std::min(xAxis->coordToPixel(section.end), area.right()), area.bottom() + 19));
    };
    std::vector<QRectF> taken;
    const auto write = [&](const QRectF& cell, const QString& text) {
        QRectF place(0, cell.top(), metrics.horizontalAdvance(text) + 6, cell.height());
        place.moveLeft(std::max(cell.center().x() - (place.width() / 2), 0.0));
        if (cell.width() <= 0 || std::ranges::any_of(taken, [&](const QRectF& each) { return each.intersects(place); }))
            return false;
        painter.drawText(taken.emplace_back(place), Qt::AlignCenter, text);
        return true;
    };

    // Layers come first, since a finding names them. All of a long row are written alike.
    painter.setPen(m_theme.faintText);
    for (auto first = sections.begin(); first != sections.end();) {
        const auto last = std::find_if(first + 1, sections.end(), [&](const Section& each) {
            return each.number.empty() || stemOf(each) != stemOf(*first);
        });
        const auto fits = [&](const Section& each) {
            return metrics.horizontalAdvance(toQt(each.name)) + 6 <
                   (each.end - each.start) / span().size() * area.width();
        };
        const bool mayBeNamed = last - first <= 4 || std::all_of(first, last, fits);
        for (const Section& section : std::span(first, last))
            if (!section.number.empty())
                write(cellOf(section), toQt(mayBeNamed && fits(section) ? section.name : section.number));
        first = last;
    }
    // The first and the last may reach into the margins, and others a little into their neighbours.
    const auto writeName = [&](const Section& section, double spareBefore, double spareAfter) {
        const QRectF cell = cellOf(section);
        const QString name = toQt(section.name);
        const double wanted = metrics.horizontalAdvance(name) + 6;
        if (!section.number.empty() || cell.width() <= 0)
            return;
        const double shift = std::clamp((wanted - cell.width()) / 2, 0.0, std::max(spareBefore, spareAfter));
        const QRectF moved = cell.translated(spareBefore > 0 ? -shift : shift, 0);
        if (wanted < (1.5 * cell.width()) + spareBefore + spareAfter && write(moved, name))
            return;
        if (const QString text = metrics.elidedText(name, Qt::ElideMiddle, cell.width() + shift - 4); text.size() > 7)
            write(cell.united(moved), text);
    };
    writeName(sections.front(), 44, 0);
    if (sections.size() > 1)
        writeName(sections.back(), 0, 44);
    for (std::size_t index = 1; index + 1 < sections.size(); ++index)
        writeName(sections[index], 0, 0);
}

void DepthChart::paintMarks(QPainter& painter) const {
    if (!m_content.profile)
        return;
    const QRectF area = axisRect()->rect();
    const double limit = levelOf(m_content.format->limit);
    if (yAxis->range().contains(m_content.format->limit)) {
        painter.setPen(QPen(m_theme.caution, 1));
        painter.drawLine(QLineF(area.left(), limit, area.right() + 3, limit));
    }
    if (const double level = levelOf(m_content.threshold); level - limit > 3) {
        painter.setPen(QPen(m_theme.faintText, 1, Qt::DashLine));
        painter.drawLine(QLineF(area.left(), level, area.right() + 3, level));
    }

    double lastCross = -area.width();
    for (const DepthPoint& point : m_content.profile->points) {
        if (!span().contains(point.position))
            continue;
        const QPointF place = placeOf(point);
        const bool isLost = !m_content.errors.empty() && !std::isfinite(m_content.errors[point.node]);
        if (point.kind != DepthPoint::Kind::Ordinary && !point.breaks) {
            // Hollow where the export has nothing left of it.
            const QColor colour = point.kind == DepthPoint::Kind::Mask ? bandHue : pastLimitHue;
            const bool isGone = m_content.profile->isRewritten && point.exportedPeak == 0 && point.peak > 0;
            painter.setPen(QPen(faded(colour, isGone ? 0.5F : 1), 1));
            painter.setBrush(isGone ? m_theme.canvas : colour);
            painter.drawEllipse(place, 2, 2);
        }
        const bool isPast = point.kind != DepthPoint::Kind::Ordinary || point.peak > m_content.threshold;
        if (((point.breaks && isPast) || isLost) && place.x() - lastCross > 7) {
            painter.setPen(QPen(m_theme.danger, 1.5, Qt::SolidLine, Qt::RoundCap));
            paintCross(painter, isLost ? QPointF(place.x(), laneLevel()) : place, 2.5);
            lastCross = place.x();
        }
    }
}

void DepthChart::paintJumps(QPainter& painter) const {
    painter.setFont(fontOf(TypeSize::Small, QFont::DemiBold));
    for (const auto& [jump, place] : m_jumpLabels) {
        const QPointF top(xAxis->coordToPixel(jump->position), levelOf(jump->after));
        painter.setPen(QPen(faded(m_theme.accent, 0.7F), 1));
        painter.drawLine(top, QPointF(std::clamp(top.x(), place.left() + 2, place.right() - 2),
                                      std::clamp(top.y(), place.top() + 2, place.bottom() - 2)));
        painter.setPen(QPen(m_theme.accent, 1.5));
        painter.setBrush(m_theme.canvas);
        painter.drawEllipse(top, 3, 3);
        if (jump == &decisiveOf(m_content.profile->jumps))
            paintPill(painter, place, toQt(jump->label()), m_theme.accent, m_theme.accent, m_theme.canvas);
        else
            paintPill(painter, place, toQt(jump->label()), faded(m_theme.canvas, 0.88F), m_theme.hairline,
                      m_theme.accent);
    }
}

void DepthChart::paintCaptions(QPainter& painter) const {
    if (!m_content.profile)
        return;
    const QRectF area = axisRect()->rect();
    const HalfFormat& format = *m_content.format;
    std::vector<Caption> captions = m_captions;
    const std::string_view ends = yAxis->range().contains(format.limit) ? "ends at" : "↑ to";
    captions.push_back({toQt(formatted("{} {} {}", format.name, ends, formatBrief(format.limit))), m_theme.caution,
                        levelOf(format.limit) - 2});
    if (levelOf(m_content.threshold) - levelOf(format.limit) > 3)
        captions.push_back(
            {toQt("threshold " + formatBrief(m_content.threshold)), m_theme.faintText, levelOf(m_content.threshold)});
    const auto has = [&](DepthPoint::Kind kind) {
        return std::ranges::count(m_content.profile->points, kind, &DepthPoint::kind) > 0;
    };
    QStringList inLane;
    if (has(DepthPoint::Kind::Mask))
        inLane << "masks";
    if (has(DepthPoint::Kind::NotFinite))
        inLane << "not finite";
    captions.push_back({inLane.empty() ? "nothing infinite" : inLane.join(", "), m_theme.faintText, laneLevel()});

    // Pushed apart downwards, and then back up from the lower edge.
    std::ranges::stable_sort(captions, {}, &Caption::level);
    for (std::size_t index = 1; index < captions.size(); ++index)
        captions[index].level = std::max(captions[index].level, captions[index - 1].level + lineHeight);
    double lowest = area.bottom() - 4;
    painter.setFont(fontOf(TypeSize::Small));
    for (const Caption& caption : captions | std::views::reverse) {
        const double level = std::min(caption.level, lowest);
        lowest = level - lineHeight;
        painter.setPen(caption.colour);
        painter.drawText(QRectF(area.right() + 7, level - lineHeight, width(), 2 * lineHeight), Qt::AlignVCenter,
                         caption.text);
    }
}

void DepthChart::paintOverlay(QPainter& painter) const {
    if (!m_content.profile)
        return;
    const QRectF area = axisRect()->rect();
    const auto columnOf = [&](const QCPRange& range) {
        return QRectF(QPointF(xAxis->coordToPixel(range.lower) - 1, area.top()),
                      QPointF(xAxis->coordToPixel(range.upper) + 1, area.bottom())) &
               area;
    };
    for (const QCPRange& range : m_overlay.inSight)
        if (const QRectF column = columnOf(range); !column.isEmpty() && range.size() < 0.9)
            painter.fillRect(QRectF(column.left(), area.bottom(), column.width(), 3), faded(m_theme.text, 0.45F));
    for (const QCPRange& range : m_overlay.selected)
        painter.fillRect(columnOf(range), faded(m_theme.accent, 0.14F));
    if (m_overlay.dragged)
        painter.fillRect(columnOf(*m_overlay.dragged), faded(m_theme.accent, 0.22F));

    for (const DepthPoint* point : {m_overlay.selectedPoint, m_overlay.hovered}) {
        if (!point || !span().contains(point->position))
            continue;
        painter.setPen(QPen(m_theme.text, 1.5));
        painter.setBrush(point == m_overlay.selectedPoint ? m_theme.accent : m_theme.canvas);
        painter.drawEllipse(placeOf(*point), 3.5, 3.5);
    }
    QPointF anchor = m_overlay.hovered ? placeOf(*m_overlay.hovered) : QPointF();
    if (m_overlay.showsThreshold) {
        anchor = {area.right(), levelOf(m_content.threshold)};
        painter.setPen(QPen(m_theme.text, 1.5, Qt::DashLine));
        painter.drawLine(QPointF(area.left(), anchor.y()), anchor);
    }
    if (!anchor.isNull() && !m_overlay.readout.isEmpty()) {
        painter.setFont(fontOf(TypeSize::Small));
        QRectF place(
            0, 0, std::min(QFontMetricsF(painter.font()).horizontalAdvance(m_overlay.readout) + 16, area.width()), 19);
        place.moveLeft(std::clamp(anchor.x() - (place.width() / 2), area.left(), area.right() - place.width()));
        place.moveTop(anchor.y() > 32 ? anchor.y() - 28 : anchor.y() + 9);
        paintPill(painter, place, m_overlay.readout, m_theme.text, m_theme.text, m_theme.canvas);
    }
    if (parentWidget()->hasFocus()) {
        painter.setPen(QPen(m_theme.accent, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5));
    }
}

} // namespace halfscope::ui
