#include "ui/findings/depth_chart.h"

#include "core/base/brief_text.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

constexpr QMargins plotMargins{48, 18, 146, 21};

constexpr std::size_t mostJumpLabels = 3;

QColor errorColour(const Theme& theme) {
    return QColor(theme.isDark ? 0xD79CF5 : 0x9340C4);
}

std::vector<float> ordinaryPeaks(std::span<const DepthPoint> points, float DepthPoint::* peak) {
    std::vector<float> peaks;
    for (const DepthPoint& point : points)
        if (point.kind == DepthPoint::Kind::Ordinary && point.*peak > 0)
            peaks.push_back(point.*peak);
    std::ranges::sort(peaks);
    return peaks;
}

} // namespace

DepthChart::DepthChart(QWidget* parent) : QCustomPlot(parent), m_theme(palette()) {
    axisRect()->setAutoMargins(QCP::msNone);
    axisRect()->setMargins(plotMargins);
    xAxis->setVisible(false);
    xAxis->setRange(0, 1);
    for (QCPAxis* axis : {yAxis, yAxis2})
        axis->setScaleType(QCPAxis::stLogarithmic);
    addPainting(*this, "background", [this](QPainter& painter) { paintBackdrop(painter); });
    addPainting(*this, "axes", [this](QPainter& painter) {
        paintSectionNames(painter);
        paintMarks(painter);
        paintJumps(painter);
        paintCaptions(painter);
    });
    addPainting(*this, "overlay", [this](QPainter& painter) { paintOverlay(painter); });
}

void DepthChart::setContent(Content content, bool keepsScale) {
    m_content = std::move(content);
    m_overlay.hovered = m_overlay.selectedPoint = nullptr;
    if (!keepsScale)
        fitScale();
    rebuild();
}

void DepthChart::setThreshold(double threshold) {
    m_content.threshold = threshold;
    replot(rpQueuedReplot);
}

void DepthChart::setSpan(QCPRange span) {
    xAxis->setRange(span.bounded(0, 1));
    rebuild();
}

void DepthChart::redrawOverlay() {
    layer("overlay")->replot();
}

double DepthChart::levelOf(double magnitude) const {
    return yAxis->coordToPixel(std::clamp(magnitude, yAxis->range().lower, yAxis->range().upper));
}

double DepthChart::laneLevel() const {
    return plotMargins.top() / 2.0;
}

QPointF DepthChart::placeOf(const DepthPoint& point) const {
    return {xAxis->coordToPixel(point.position),
            point.kind == DepthPoint::Kind::Ordinary ? levelOf(point.peak) : laneLevel()};
}

void DepthChart::resizeEvent(QResizeEvent* event) {
    QCustomPlot::resizeEvent(event);
    rebuild();
}

void DepthChart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        rebuild();
    QCustomPlot::changeEvent(event);
}

void DepthChart::fitScale() {
    const DepthProfile& profile = *m_content.profile;
    const std::vector<float> peaks = ordinaryPeaks(profile.points, &DepthPoint::peak);
    double lowest = peaks.empty() ? 1 : std::min(1.0F, peaks[peaks.size() / 10]);
    for (const StreamLine& line : profile.lines)
        for (const DepthPoint& point : line.points)
            lowest = std::min<double>(lowest, point.exportedPeak);
    double highest = peaks.empty() ? 1 : peaks.back();
    // The end of bfloat16 is so far off that it would flatten everything.
    if (m_content.format->limit < 1e6 * std::max(highest, 1.0))
        highest = std::max<double>(highest, m_content.format->limit);
    yAxis->setRange(std::max(lowest, 1e-3) / 2, std::max(highest, 10.0) * 2.5);

    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const double decades = std::log10(yAxis->range().upper / yAxis->range().lower);
    const int step = decades < 8 ? 2 : 3 * static_cast<int>(std::ceil(decades / 15));
    const double highestTick = std::log10(yAxis->range().upper) - (decades / 12); // Clear of infinity's lane.
    for (int power = -step; power < highestTick; power += step)
        ticker->addTick(std::pow(10, power), toQt(formatBrief(std::pow(10, power))));
    yAxis->setTicker(ticker);
}

void DepthChart::rebuild() {
    if (!m_content.profile)
        return;
    m_theme = Theme(palette());
    stylePlot(*this, m_theme);
    plotLayout()->setOuterRect(rect()); // So that pixels can be asked for before the picture is drawn.
    updateLayout();
    clearGraphs();
    m_captions.clear();
    fillBins();
    const DepthProfile& profile = *m_content.profile;
    if (profile.isRewritten)
        addBand(&DepthPoint::peak, true);
    addBand(&DepthPoint::exportedPeak, false);
    addErrors();
    if (profile.isRescaled)
        addStreams(&DepthPoint::peak, true);
    addStreams(&DepthPoint::exportedPeak, false);
    placeJumpLabels();
    replot(rpQueuedReplot);
}

void DepthChart::fillBins() {
    const std::vector<DepthPoint>& points = m_content.profile->points;
    // Bins much narrower than a layer would turn its norms into a comb.
    const double binWidth = points.size() < 300 ? 40 : 120;
    m_bins.clear();
    for (const Section& section : m_content.profile->axis.sections) {
        const double pixels = (section.end - section.start) / span().size() * axisRect()->width();
        const int count = std::max(1, static_cast<int>(pixels / binWidth));
        for (int index = 0; index < count; ++index) {
            const QCPRange part(std::lerp(section.start, section.end, 1.0 * index / count),
                                std::lerp(section.start, section.end, (index + 1.0) / count));
            const auto first = std::ranges::lower_bound(points, part.lower, {}, &DepthPoint::position);
            const auto last = std::ranges::lower_bound(points, part.upper, {}, &DepthPoint::position);
            if (first != last)
                m_bins.push_back({part, {first, last}});
        }
    }
}

void DepthChart::addBand(float DepthPoint::* peak, bool isGhost) {
    QCPGraph* floor = addGraph();
    QCPGraph* ceiling = addGraph();
    QCPGraph* dots = addGraph();
    const double pixel = span().size() / std::max(1, axisRect()->width());
    for (const Bin& bin : m_bins) {
        const std::vector<float> peaks = ordinaryPeaks(bin.points, peak);
        if (peaks.empty())
            continue;
        const double bevel = std::min(bin.span.size() / 4, 4 * pixel);
        for (const double position : {bin.span.lower + bevel, bin.span.upper - bevel}) {
            floor->addData(position, yAxis->range().lower);
            ceiling->addData(position, peaks.back());
        }
    }
    QVector<QCPGraphData> tensors;
    for (const DepthPoint& point : m_content.profile->points)
        if (!isGhost && point.kind == DepthPoint::Kind::Ordinary && point.*peak > 0 && span().contains(point.position))
            tensors.push_back({point.position, point.*peak});
    dots->data()->set(tensors, true);

    // One colour up to the limit, and another above it.
    const auto inTwoTones = [&](float below, float above, float atFloor) {
        const QRect area = axisRect()->rect();
        QLinearGradient gradient(area.topLeft(), area.bottomLeft());
        const double cut = std::clamp((levelOf(m_content.format->limit) - area.top()) / area.height(), 0.0, 0.99);
        gradient.setStops({{0, faded(pastLimitHue, above)},
                           {cut, faded(pastLimitHue, above)},
                           {cut + 0.001, faded(bandHue, below)},
                           {1, faded(bandHue, atFloor)}});
        return QBrush(gradient);
    };
    floor->setPen(Qt::NoPen);
    ceiling->setChannelFillGraph(floor);
    ceiling->setAntialiasedFill(true);
    ceiling->setBrush(isGhost ? inTwoTones(0.05F, 0.1F, 0) : inTwoTones(0.3F, 0.3F, 0.06F));
    ceiling->setPen(QPen(inTwoTones(isGhost ? 0.45F : 0.7F, 0.9F, 0.7F), 1, isGhost ? Qt::DotLine : Qt::SolidLine));
    dots->setLineStyle(QCPGraph::lsNone);
    dots->setAdaptiveSampling(false);
    const bool isSparse = tensors.size() < axisRect()->width() / 3;
    dots->setScatterStyle(
        {QCPScatterStyle::ssCircle, QPen(Qt::transparent), inTwoTones(0.5F, 0.9F, 0.4F), isSparse ? 3.5 : 2});
    if (const std::vector<float> all = ordinaryPeaks(m_content.profile->points, peak); !isGhost && !all.empty())
        m_captions.push_back({m_content.profile->lines.empty() ? "tensors" : "other tensors", m_theme.faintText,
                              levelOf(all[all.size() / 4])});
}

void DepthChart::addStreams(float DepthPoint::* peak, bool isGhost) {
    double lastShown = 0;
    for (const StreamLine& line : m_content.profile->lines) {
        QCPGraph* graph = addGraph();
        graph->setLineStyle(QCPGraph::lsStepLeft);
        graph->setAdaptiveSampling(false);
        for (const DepthPoint& point : line.points) {
            graph->addData(point.position, point.*peak);
            if (!line.isNested && point.position <= span().upper)
                lastShown = point.*peak;
        }
        const bool isFaint = isGhost || line.isNested;
        QPen pen(faded(m_theme.accent, isFaint ? 0.6F : 1), isFaint ? 1.2 : 2.2, Qt::SolidLine, Qt::RoundCap,
                 Qt::RoundJoin);
        if (isGhost)
            pen.setDashPattern({2, 2.5});
        graph->setPen(pen);
    }
    if (lastShown == 0)
        return;
    if (isGhost)
        m_captions.push_back({"stream, as it was", mix(m_theme.canvas, m_theme.accent, 0.8F), levelOf(lastShown) - 1});
    else
        m_captions.push_back({m_content.profile->isRescaled ? "stream, rescaled" : "residual stream", m_theme.accent,
                              levelOf(lastShown)});
}

void DepthChart::addErrors() {
    if (m_content.errors.empty())
        return;
    QCPGraph* graph = addGraph(xAxis, yAxis2);
    double worst = 0;
    double last = 0;
    for (const Bin& bin : m_bins) {
        std::vector<float> errors;
        for (const DepthPoint& point : bin.points)
            if (const float error = m_content.errors[point.node]; error > 0 && std::isfinite(error))
                errors.push_back(error);
        if (errors.empty())
            continue;
        std::ranges::sort(errors);
        last = errors[errors.size() / 2];
        worst = std::max(worst, last);
        graph->addData(bin.span.center(), last);
    }
    if (worst == 0)
        return;
    // From below half precision's rounding to a result that is all error.
    yAxis2->setRange(5e-5, std::max(worst, 1.0) * 1.5);
    graph->setPen(QPen(errorColour(m_theme), 1.2));
    graph->setScatterStyle({QCPScatterStyle::ssDiamond, errorColour(m_theme), errorColour(m_theme), 4});
    m_captions.push_back({toQt(formatted("error, up to {:.2g}%", 100 * worst)), errorColour(m_theme),
                          yAxis2->coordToPixel(std::max(last, 5e-5))});
    if (worst >= 0.995)
        m_captions.back().text = "error, over 100%";
}

bool DepthChart::hidesStream(const QRectF& place) const {
    for (const StreamLine& line : m_content.profile->lines) {
        for (std::size_t index = 1; index < line.points.size() && !line.isNested; ++index) {
            const DepthPoint& from = line.points[index - 1];
            const DepthPoint& to = line.points[index];
            for (const auto peak : {&DepthPoint::peak, &DepthPoint::exportedPeak}) {
                const QRectF step(QPointF(placeOf(from).x(), levelOf(from.*peak)),
                                  QPointF(placeOf(to).x(), levelOf(to.*peak)));
                if (place.intersects(step.normalized().adjusted(0, -1, 0, 1)))
                    return true;
            }
        }
    }
    return false;
}

std::optional<QRectF> DepthChart::findRoomFor(const Jump& jump) const {
    const QRectF area = axisRect()->rect();
    const QFontMetricsF metrics(fontOf(TypeSize::Small, QFont::DemiBold));
    const QSizeF size(std::min(metrics.horizontalAdvance(toQt(jump.label())) + 14, area.width() / 2), 17);
    const double x = xAxis->coordToPixel(jump.position);
    const double limit = levelOf(m_content.format->limit);
    const double above = levelOf(jump.after) - size.height() - 4;
    const double below = std::max(levelOf(jump.after), limit) + 5;
    std::optional<QRectF> passable;
    for (const double top : {above, std::min(above, limit - size.height() - 3), below, area.top()}) {
        for (const double left : {x - size.width() - 5, x + 6}) {
            const QRectF place({left, top}, size);
            const auto isInTheWay = [&](const auto& other) {
                return place.adjusted(-4, -2, 4, 2).intersects(other.second);
            };
            if (!area.contains(place) || std::ranges::any_of(m_jumpLabels, isInTheWay))
                continue;
            if (!hidesStream(place) && (limit < place.top() - 1 || limit > place.bottom() + 1))
                return place;
            passable = passable.value_or(place);
        }
    }
    return m_jumpLabels.empty() ? passable : std::nullopt; // Only the first is worth hiding something.
}

void DepthChart::placeJumpLabels() {
    m_jumpLabels.clear();
    const std::vector<Jump>& jumps = m_content.profile->jumps;
    const auto offer = [&](const Jump& jump, double leastFactor) {
        if (jump.factor() < leastFactor || !span().contains(jump.position) || m_jumpLabels.size() == mostJumpLabels)
            return;
        if (const std::optional<QRectF> place = findRoomFor(jump))
            m_jumpLabels.emplace_back(&jump, *place);
    };
    if (jumps.empty())
        return;
    const Jump& decisive = decisiveOf(jumps);
    offer(decisive, 2);
    for (const Jump& jump : jumps)
        if (&jump != &decisive)
            offer(jump, span().size() < 0.5 ? 2 : 5);
}

} // namespace halfscope::ui
