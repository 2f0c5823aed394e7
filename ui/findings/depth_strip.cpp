#include "ui/findings/depth_strip.h"

#include "ui/findings/depth_chart.h"

#include <QToolButton>

namespace halfscope::ui {
namespace {

constexpr int stripHeight = 14 * gridStep;

/// The runs of the axis that hold these nodes of the source. A gap of a few points does not part them.
std::vector<QCPRange> stretchesOf(const DepthProfile& profile, std::span<const NodeId> nodes) {
    constexpr std::size_t bridged = 6;
    std::vector<bool> isNamed(profile.model->nodes.size());
    for (const NodeId node : nodes)
        isNamed[static_cast<std::size_t>(node)] = true;
    std::vector<QCPRange> stretches;
    std::size_t gap = bridged;
    for (const DepthPoint& point : profile.points) {
        if (!isNamed[static_cast<std::size_t>(point.node)])
            ++gap;
        else if (std::exchange(gap, 0) < bridged)
            stretches.back().upper = point.position;
        else
            stretches.emplace_back(point.position, point.position);
    }
    return stretches;
}

IdVector<NodeId, float> errorsOfSourceNodes(const Analysis& analysis) {
    const Verdict* verdict = analysis.observed.verdict.get();
    if (!verdict)
        return {};
    IdVector<NodeId, float> errors(analysis.conversion->source->model->nodes.size(), -1);
    const auto inSource = [&](NodeId node) {
        return analysis.view.showsFused ? analysis.conversion->result->fromSource.originOf(node).anchor : node;
    };
    for (const NodeId node : verdict->nodes.ids())
        errors[inSource(node)] = verdict->nodes[node].error;
    return errors;
}

} // namespace

DepthStrip::DepthStrip(GraphView& view, QWidget* parent) : QWidget(parent), m_view(view), m_document(view.document()) {
    setAccessibleName("Depth strip");
    setFixedHeight(stripHeight);
    setFocusPolicy(Qt::TabFocus);
    setMouseTracking(true);
    hide();
    // Finding what is in sight is kept out of the frames of a pan.
    m_viewportTimer.setSingleShot(true);
    m_viewportTimer.setInterval(30);
    const auto followCamera = [this] {
        if (m_chart && !m_viewportTimer.isActive())
            m_viewportTimer.start();
    };
    connect(&m_viewportTimer, &QTimer::timeout, this, &DepthStrip::showViewport);
    connect(&view, &GraphView::cameraMoved, this, followCamera);
    connect(&view, &GraphView::sceneChanged, this, followCamera);
    connect(&m_document, &Document::analysisChanged, this, &DepthStrip::refresh);
    connect(&m_document.selection(), &Selection::changed, this, &DepthStrip::showSelection);
    refresh();
}

DepthProfilePtr DepthStrip::profile() const {
    return isCurrent() ? m_chart->content().profile : nullptr;
}

bool DepthStrip::isCurrent() const {
    return m_chart && m_document.isLoaded() &&
           m_chart->content().profile->ranges == m_document.analysis().conversion->source->ranges &&
           m_chart->content().profile->model == m_document.analysis().conversion->source->model;
}

std::vector<Jump> DepthStrip::jumpsBehind(NodeId drawn) const {
    if (!isCurrent())
        return {};
    const Analysis& analysis = m_document.analysis();
    return profile()->jumpsBehind(
        analysis.view.showsFused ? analysis.conversion->result->fromSource.originOf(drawn).anchor : drawn);
}

std::pair<double, double> DepthStrip::span() const {
    return m_chart ? std::pair(m_chart->span().lower, m_chart->span().upper) : std::pair(0.0, 1.0);
}

std::vector<std::pair<double, double>> DepthStrip::stretchesInSight() const {
    std::vector<std::pair<double, double>> stretches;
    if (m_chart)
        for (const QCPRange& range : m_chart->overlay().inSight)
            stretches.emplace_back(range.lower, range.upper);
    return stretches;
}

QPoint DepthStrip::placeOf(const DepthPoint& point) const {
    return m_chart->placeOf(point).toPoint();
}

void DepthStrip::refresh() {
    if (!m_document.isLoaded() || !m_document.analysis().conversion->source->ranges->run) {
        m_job.abandon();
        return showProfile(nullptr, m_document.analysis());
    }
    const Analysis& analysis = m_document.analysis();
    m_job.replace(
        [conversion = analysis.conversion](const JobContext&) -> Result<DepthProfilePtr> {
            return std::make_shared<DepthProfile>(profileDepth(*conversion));
        },
        [this](const Result<DepthProfilePtr>& made) { showProfile(made.value_or(nullptr), m_document.analysis()); });
}

void DepthStrip::showProfile(const DepthProfilePtr& profile, const Analysis& analysis) {
    if (!profile || profile->points.empty()) {
        if (!m_chart)
            return;
        hide();
        m_drag = Drag::None;
        delete std::exchange(m_chart, nullptr);
        emit profileChanged();
        return;
    }
    if (!m_chart) {
        m_chart = new DepthChart(this);
        m_chart->setAttribute(Qt::WA_TransparentForMouseEvents);
        m_chart->setGeometry(rect());
        m_showAll = new QToolButton(this);
        connect(m_chart, &QObject::destroyed, m_showAll, &QObject::deleteLater);
        m_showAll->setText("Show all");
        m_showAll->setAccessibleName("Show the whole depth");
        m_showAll->setToolTip("Zooms out again (Esc)");
        m_showAll->setFont(fontOf(TypeSize::Small));
        m_showAll->setFocusPolicy(Qt::NoFocus);
        m_showAll->setFixedSize(72, 20);
        m_showAll->hide();
        connect(m_showAll, &QToolButton::clicked, this, [this] { zoomTo(0, 1); });
        m_chart->show();
    } else if (m_chart->content().profile->model != profile->model) {
        zoomTo(0, 1);
    }
    const Plan& plan = *analysis.sourcePlan();
    const bool isDragged = m_drag == Drag::Threshold; // The axis must not move under the pointer.
    m_chart->setContent({.profile = profile,
                         .format = plan.half,
                         .threshold = isDragged ? m_chart->content().threshold : plan.options.threshold,
                         .errors = errorsOfSourceNodes(analysis)},
                        isDragged);
    show();
    showSelection();
    showViewport();
    emit profileChanged();
}

void DepthStrip::showSelection() {
    if (!isCurrent())
        return;
    const std::vector<NodeId> nodes = m_document.analysis().sourceNodesOf(m_document.selection().nodes());
    m_chart->overlay().selected = stretchesOf(*profile(), nodes);
    m_chart->overlay().selectedPoint = nodes.size() == 1 ? profile()->pointOf(nodes.front()) : nullptr;
    m_chart->redrawOverlay();
}

void DepthStrip::showViewport() {
    if (!isCurrent())
        return;
    std::vector<QCPRange> stretches =
        stretchesOf(*profile(), m_document.analysis().sourceNodesOf(m_view.nodesInSight()));
    if (stretches == m_chart->overlay().inSight)
        return;
    m_chart->overlay().inSight = std::move(stretches);
    m_chart->redrawOverlay();
}

} // namespace halfscope::ui
