// How a DepthStrip answers the mouse and the keys.

#include "core/base/brief_text.h"
#include "ui/document/block_commands.h"
#include "ui/findings/depth_chart.h"
#include "ui/findings/depth_strip.h"
#include "ui/findings/reveal.h"
#include "ui/widgets/qt_text.h"

#include <QToolButton>

namespace halfscope::ui {
namespace {

constexpr double grabReach = 3;
constexpr double narrowestSpan = 0.002;

QString describePoint(const DepthChart::Content& content, const ScopeTree& scopes, const DepthPoint& point) {
    std::string text = asTrail(content.profile->placeOf(scopes, point.node)) + ": ";
    if (point.kind == DepthPoint::Kind::Ordinary)
        text += formatBrief(point.peak) + ", " + describeAgainstLimit(point.peak, content.format->limit);
    else
        text += point.kind == DepthPoint::Kind::Mask ? "a mask" : "not finite, even in float32";
    if (point.exportedPeak != point.peak)
        text += point.exportedPeak == 0 ? " · fused away" : " · rescaled to " + formatBrief(point.exportedPeak);
    if (point.breaks)
        text += " · will break";
    if (!content.errors.empty() && content.errors[point.node] >= 0)
        text += " · error " + formatError(content.errors[point.node]);
    return toQt(text);
}

} // namespace

const DepthPoint* DepthStrip::pointNear(QPointF position) const {
    const DepthProfile& shown = *m_chart->content().profile;
    for (const auto& [jump, place] : m_chart->jumpLabels())
        if (place.contains(position))
            return shown.pointOf(jump->maker);
    const QRect area = m_chart->axisRect()->rect();
    if (position.x() < area.left() || position.x() > area.right() || position.y() > area.bottom())
        return nullptr;
    const DepthPoint* nearest = nullptr;
    double least = width();
    for (const DepthPoint& point : shown.points) {
        if (!m_chart->span().contains(point.position))
            continue;
        if (const double distance = QLineF(position, m_chart->placeOf(point)).length(); distance < least) {
            least = distance;
            nearest = &point;
        }
    }
    return nearest;
}

bool DepthStrip::isOnThreshold(QPointF position) const {
    const double threshold = m_chart->content().threshold;
    const auto isUnderPointer = [&](const auto& label) { return label.second.contains(position); };
    return m_chart->yAxis->range().contains(threshold) && std::ranges::none_of(m_chart->jumpLabels(), isUnderPointer) &&
           std::abs(position.y() - m_chart->yAxis->coordToPixel(threshold)) <= grabReach;
}

void DepthStrip::hover(const DepthPoint* point) {
    DepthChart::Overlay& overlay = m_chart->overlay();
    overlay.hovered = point;
    overlay.showsThreshold = false;
    overlay.readout =
        point ? describePoint(m_chart->content(), m_document.analysis().sourcePlan()->subject->scopes, *point) : "";
    setAccessibleDescription(overlay.readout);
    m_chart->redrawOverlay();
}

void DepthStrip::hoverThreshold() {
    DepthChart::Overlay& overlay = m_chart->overlay();
    overlay.hovered = nullptr;
    overlay.showsThreshold = true;
    overlay.readout = toQt(
        formatted("Values above {} stay in float32. Drag to change that.", formatBrief(m_chart->content().threshold)));
    setAccessibleDescription(overlay.readout);
    m_chart->redrawOverlay();
}

void DepthStrip::click(QPointF position) {
    if (const DepthPoint* point = pointNear(position))
        return revealSourceNode(m_document, point->node);
    const double along = m_chart->xAxis->pixelToCoord(position.x());
    if (!m_chart->span().contains(along))
        return;
    // A module's name: its group, or else its first node.
    const Section& section = profile()->axis.sectionAt(along);
    const Analysis& analysis = m_document.analysis();
    if (section.scope != none<ScopeId>) {
        const std::string& path = analysis.sourcePlan()->subject->scopes.scopes[section.scope].path;
        const ScopeId drawn = analysis.plan->subject->scopes.find(path);
        for (const ItemId item : analysis.outline->items.ids())
            if (drawn != none<ScopeId> && analysis.outline->items[item].scope == drawn)
                return m_document.selection().selectItems({item}, Selection::Reveal::Yes);
    }
    revealSourceNode(
        m_document,
        std::ranges::lower_bound(m_chart->content().profile->points, section.start, {}, &DepthPoint::position)->node);
}

void DepthStrip::moveThreshold(double threshold) {
    const double step = std::pow(10, std::floor(std::log10(threshold)) - 1); // Two digits.
    const double rounded = std::clamp<double>(std::round(threshold / step) * step, 1, m_chart->content().format->limit);
    m_chart->setThreshold(rounded);
    hoverThreshold();
    setThreshold(m_document, static_cast<float>(rounded));
}

void DepthStrip::stepHover(int steps) {
    const std::vector<DepthChart::Bin>& bins = m_chart->bins();
    const DepthChart::Overlay& overlay = m_chart->overlay();
    std::ptrdiff_t index = steps > 0 ? 0 : std::ssize(bins) - 1;
    if (const DepthPoint* from = overlay.hovered ? overlay.hovered : overlay.selectedPoint)
        index = steps + std::ranges::count_if(bins, [&](const auto& bin) { return bin.span.upper <= from->position; });
    const std::span<const DepthPoint> points = bins[std::clamp<std::ptrdiff_t>(index, 0, std::ssize(bins) - 1)].points;
    const DepthPoint* largest = &*std::ranges::max_element(
        points, {}, [](const DepthPoint& point) { return point.kind == DepthPoint::Kind::Ordinary ? point.peak : 0; });
    if (const double half = m_chart->span().size() / 2; !m_chart->span().contains(largest->position))
        zoomTo(largest->position - half, largest->position + half);
    hover(largest);
}

void DepthStrip::zoomTo(double start, double end) {
    const QCPRange range(start, std::max(end, start + narrowestSpan));
    m_chart->setSpan(range);
    m_showAll->move(width() - m_showAll->width() - gridStep, height() - m_showAll->height() - 1);
    m_showAll->setVisible(range.size() < 1);
}

void DepthStrip::mousePressEvent(QMouseEvent* event) {
    if (!isCurrent() || event->button() != Qt::LeftButton)
        return;
    m_drag = Drag::Undecided;
    m_pressedAt = event->position();
}

void DepthStrip::mouseMoveEvent(QMouseEvent* event) {
    if (!isCurrent())
        return;
    const QPointF position = event->position();
    const QPointF moved = position - m_pressedAt;
    if (m_drag == Drag::Undecided && moved.manhattanLength() > 4)
        m_drag = isOnThreshold(m_pressedAt) && std::abs(moved.y()) > std::abs(moved.x()) ? Drag::Threshold : Drag::Zoom;
    if (m_drag == Drag::Threshold) {
        moveThreshold(std::clamp(m_chart->yAxis->pixelToCoord(position.y()), 1.0, m_chart->yAxis->range().upper));
    } else if (m_drag == Drag::Zoom) {
        m_chart->overlay().dragged =
            QCPRange(m_chart->xAxis->pixelToCoord(m_pressedAt.x()), m_chart->xAxis->pixelToCoord(position.x()));
        hover(nullptr);
    } else {
        // A tensor right under the pointer goes before the line that runs through it.
        const DepthPoint* point = pointNear(position);
        const bool isOnPoint = point && QLineF(position, m_chart->placeOf(*point)).length() <= grabReach;
        setCursor(isOnThreshold(position) ? Qt::SizeVerCursor : Qt::ArrowCursor);
        if (isOnThreshold(position) && !isOnPoint)
            hoverThreshold();
        else
            hover(point);
    }
}

void DepthStrip::mouseReleaseEvent(QMouseEvent* event) {
    const Drag drag = std::exchange(m_drag, Drag::None);
    if (!isCurrent())
        return;
    const std::optional<QCPRange> dragged = std::exchange(m_chart->overlay().dragged, std::nullopt);
    if (dragged && std::abs(event->position().x() - m_pressedAt.x()) > 4)
        zoomTo(std::max(dragged->lower, span().first), std::min(dragged->upper, span().second));
    else if (drag == Drag::Undecided)
        click(event->position());
    m_chart->redrawOverlay();
}

void DepthStrip::keyPressEvent(QKeyEvent* event) {
    if (!isCurrent())
        return QWidget::keyPressEvent(event);
    const DepthPoint* hovered = m_chart->overlay().hovered;
    const double centre = hovered ? hovered->position : m_chart->span().center();
    const double size = m_chart->span().size();
    switch (event->key()) {
    case Qt::Key_Left: return stepHover(-1);
    case Qt::Key_Right: return stepHover(1);
    case Qt::Key_Up: return moveThreshold(m_chart->content().threshold * 1.25);
    case Qt::Key_Down: return moveThreshold(m_chart->content().threshold / 1.25);
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomTo(centre - (size / 4), centre + (size / 4));
    case Qt::Key_Minus: return zoomTo(centre - size, centre + size);
    case Qt::Key_Escape: return zoomTo(0, 1);
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space: return revealSourceNode(m_document, hovered ? hovered->node : none<NodeId>);
    default: QWidget::keyPressEvent(event);
    }
}

void DepthStrip::resizeEvent(QResizeEvent* /*event*/) {
    if (!m_chart)
        return;
    m_chart->setGeometry(rect());
    zoomTo(span().first, span().second);
}

bool DepthStrip::event(QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::ShortcutOverride) { // The window may have given these keys to the graph.
        const auto* press = static_cast<QKeyEvent*>(event);
        constexpr std::array own{Qt::Key_Plus,   Qt::Key_Equal, Qt::Key_Minus,
                                 Qt::Key_Escape, Qt::Key_Space, Qt::Key_Return};
        if (std::ranges::count(own, press->key()) > 0 && !press->modifiers().testFlag(Qt::ControlModifier))
            event->accept();
    }
    if ((type == QEvent::Leave || type == QEvent::FocusOut || type == QEvent::FocusIn) && isCurrent())
        hover(nullptr);
    return QWidget::event(event);
}

} // namespace halfscope::ui
