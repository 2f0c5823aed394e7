#include "ui/widgets/trend_plot.h"

#include "core/base/text.h"
#include "ui/widgets/plot_style.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/swatches.h"

namespace halfscope::ui {
namespace {

constexpr double reach = 7; // In pixels.

void setLevel(QCPItemStraightLine& line, double level) {
    line.point1->setCoords(0, level);
    line.point2->setCoords(1, level);
}

} // namespace

TrendPlot::TrendPlot(const QString& name)
    : m_plot(new QCustomPlot), m_below(m_plot->addGraph()), m_above(m_plot->addGraph()),
      m_limitLine(new QCPItemStraightLine(m_plot)), m_thresholdLine(new QCPItemStraightLine(m_plot)),
      m_label(new QCPItemText(m_plot)), m_mark(new QCPItemTracer(m_plot)) {
    setAccessibleName(name);
    setMinimumSize(180, 110);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);

    m_plot->yAxis->setScaleType(QCPAxis::stLogarithmic);
    m_plot->yAxis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
    m_plot->yAxis->setNumberFormat("eb");
    m_plot->yAxis->setNumberPrecision(0);
    m_plot->yAxis->setSubTicks(false);
    m_plot->xAxis->setTicks(false);
    m_plot->xAxis->setLabel(name);
    m_plot->xAxis->setLabelPadding(3);
    m_label->setPositionAlignment(Qt::AlignLeft | Qt::AlignTop);
    m_label->setPadding({4, 2, 0, 0});
    m_mark->setStyle(QCPItemTracer::tsCircle);
    m_mark->setSize(11);
    m_mark->setVisible(false);
    for (QCPGraph* graph : {m_below, m_above})
        graph->setLineStyle(QCPGraph::lsNone);
    m_plot->setMouseTracking(true);
    m_plot->installEventFilter(this);
    restyle();
}

double TrendPlot::shown(float value) const {
    const QCPRange range = m_plot->yAxis->range();
    return std::clamp<double>(value, range.lower * 1.2, range.upper / 1.5);
}

void TrendPlot::setValues(IdVector<NodeId, float> values, double threshold, double limit) {
    if (m_isDragging) // The axis must not move under the pointer.
        return;
    m_values = std::move(values);
    m_limit = limit;
    std::vector<float> sorted;
    std::ranges::copy_if(m_values, std::back_inserter(sorted),
                         [](float value) { return value > 0 && std::isfinite(value); });
    std::ranges::sort(sorted);
    // A few tiny values, or a mask, should not flatten all the rest.
    const double top = std::max(threshold, limit);
    const double lowest = sorted.empty() ? threshold : std::min<double>(sorted[sorted.size() / 50], threshold);
    const double highest = sorted.empty() ? top : std::clamp<double>(sorted.back(), top, top * 1e4);
    m_plot->yAxis->setRange(lowest / 3, highest * 5);
    const auto count = static_cast<double>(m_values.size());
    m_plot->xAxis->setRange(-0.5 - (count / 100), count * 1.01);
    m_limitLine->setVisible(limit > 0);
    setLevel(*m_limitLine, top);
    setThreshold(threshold);
}

void TrendPlot::setThreshold(double threshold) {
    m_threshold = threshold;
    std::array<QVector<QCPGraphData>, 2> points;
    for (const NodeId node : m_values.ids())
        if (const float value = m_values[node]; value > 0)
            points.at(value > threshold ? 1 : 0).push_back({static_cast<double>(node), shown(value)});
    m_below->data()->set(points[0], true);
    m_above->data()->set(points[1], true);
    setLevel(*m_thresholdLine, threshold);
    m_label->position->setCoords(m_plot->xAxis->range().lower, threshold);
    m_label->setText(
        toQt(m_limit > 0 ? formatted("threshold {} (drag it); limit {}", formatNumber(threshold), formatNumber(m_limit))
                         : "limit " + formatNumber(threshold)));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void TrendPlot::setMarked(NodeId node) {
    m_mark->setVisible(static_cast<std::size_t>(node) < m_values.size() && m_values[node] > 0);
    if (m_mark->visible())
        m_mark->position->setCoords(static_cast<double>(node), shown(m_values[node]));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

QPoint TrendPlot::positionOf(NodeId node, double value) const {
    return m_below->coordsToPixels(static_cast<double>(node), value).toPoint();
}

void TrendPlot::clickNear(QPointF position) {
    NodeId nearest = none<NodeId>;
    double least = 2 * reach;
    for (const NodeId node : m_values.ids()) {
        const double distance =
            m_values[node] > 0 ? QLineF(position, positionOf(node, shown(m_values[node]))).length() : least;
        nearest = distance < least ? node : nearest;
        least = std::min(least, distance);
    }
    if (nearest != none<NodeId>)
        emit nodeClicked(nearest);
}

bool TrendPlot::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QEvent::Type type = event->type();
    if (type != QEvent::MouseButtonPress && type != QEvent::MouseMove && type != QEvent::MouseButtonRelease)
        return false;
    const QPointF position = static_cast<QMouseEvent*>(event)->position();
    const bool isOnLine = m_limit > 0 && std::abs(position.y() - m_plot->yAxis->coordToPixel(m_threshold)) <= reach / 2;
    m_plot->setCursor(isOnLine || m_isDragging ? Qt::SizeVerCursor : Qt::ArrowCursor);
    if (type == QEvent::MouseMove && m_isDragging) {
        const double level = m_plot->yAxis->pixelToCoord(position.y());
        const double step = std::pow(10, std::floor(std::log10(level)) - 1); // Two digits.
        setThreshold(std::clamp(std::round(level / step) * step, 1.0, m_limit));
        emit thresholdDragged(m_threshold);
    } else if (type != QEvent::MouseMove) {
        m_isDragging = type == QEvent::MouseButtonPress && isOnLine;
        if (type == QEvent::MouseButtonPress && !isOnLine)
            clickNear(position);
    }
    return true;
}

void TrendPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        restyle();
    QWidget::changeEvent(event);
}

void TrendPlot::restyle() {
    const Theme theme(palette());
    const QColor alarm = swatchOf(RiskLevel::Overflow).hue;
    stylePlot(*m_plot, theme);
    m_below->setScatterStyle({QCPScatterStyle::ssDisc, swatchOf(RiskLevel::Safe).hue, 2.5});
    m_above->setScatterStyle({QCPScatterStyle::ssTriangle, alarm, alarm, 5});
    m_limitLine->setPen(alarm);
    m_thresholdLine->setPen(QPen(theme.text, 1, Qt::DashLine));
    m_label->setColor(theme.faintText);
    m_label->setFont(font());
    m_plot->xAxis->setLabelFont(font());
    m_mark->setPen(QPen(theme.accent, 2));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace halfscope::ui
