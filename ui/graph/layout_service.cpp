#include "ui/graph/layout_service.h"

#include <QDeadlineTimer>
#include <QLineF>

namespace halfscope::ui {
namespace {

/// After this many, the helper is taken to be broken, and is no longer waited for.
constexpr int mostFailuresInARow = 3;
constexpr std::size_t mostCached = 20'000;

QPointF toQt(const Point& point) {
    return {point.x, point.y};
}

Route makeRoute(const std::vector<Point>& points) {
    constexpr double arrowLength = 6;
    constexpr double arrowSpread = 3;
    Route route{QPainterPath(toQt(points.front()))};
    for (std::size_t index = 1; index + 2 < points.size(); index += 3)
        route.path.cubicTo(toQt(points[index]), toQt(points[index + 1]), toQt(points[index + 2]));
    route.bounds = route.path.controlPointRect().adjusted(-arrowLength, -arrowLength, arrowLength, arrowLength);
    route.middle = route.path.pointAtPercent(0.42);

    const QPointF tip = toQt(points.back());
    const QLineF last(toQt(points[points.size() - 2]), tip);
    const QPointF along = last.length() > 0 ? (tip - last.p1()) / last.length() : QPointF(0, 1);
    const QPointF across(-along.y() * arrowSpread, along.x() * arrowSpread);
    route.arrow << tip << tip - along * arrowLength + across << tip - along * arrowLength - across;
    return route;
}

ArrangementPtr makeArrangement(const Layout& layout, bool isFallback) {
    Arrangement arrangement{.size = {layout.size.x, layout.size.y}, .isFallback = isFallback};
    std::ranges::transform(layout.centres, std::back_inserter(arrangement.centres), toQt);
    std::ranges::transform(layout.routes, std::back_inserter(arrangement.routes), makeRoute);
    return std::make_shared<Arrangement>(std::move(arrangement));
}

} // namespace

LayoutService::LayoutService(QString program, std::chrono::milliseconds patience)
    : m_program(std::move(program)), m_patience(patience) {
    m_context.moveToThread(&m_thread);
    m_thread.start();
    QMetaObject::invokeMethod(&m_context, [this] { startProcess(); }); // It starts up while the model loads.
}

LayoutService::~LayoutService() {
    QMetaObject::invokeMethod(&m_context, [this] { stopProcess(); }, Qt::BlockingQueuedConnection);
    m_thread.quit();
    m_thread.wait();
}

void LayoutService::startProcess() {
    m_process = std::make_unique<QProcess>();
    m_process->setStandardErrorFile(QProcess::nullDevice());
    m_process->start(m_program, QStringList());
}

void LayoutService::stopProcess() {
    if (m_process) {
        m_process->kill();
        m_process->waitForFinished();
        m_process.reset();
    }
}

QByteArray LayoutService::ask(const std::string& line) {
    if (!m_process || m_process->state() == QProcess::NotRunning)
        startProcess();
    const QDeadlineTimer deadline(m_patience);
    if (m_process->waitForStarted(static_cast<int>(deadline.remainingTime())))
        m_process->write(QByteArray::fromStdString(line + '\n'));
    while (!m_process->canReadLine()) {
        if (deadline.hasExpired() || !m_process->waitForReadyRead(static_cast<int>(deadline.remainingTime()))) {
            stopProcess();
            return {};
        }
    }
    return m_process->readLine();
}

ArrangementPtr LayoutService::arrange(const LayoutRequest& request) {
    if (request.sizes.size() < 2)
        return makeArrangement(simpleLayout(request), false);
    const std::string line = encode(request);
    const std::scoped_lock lock(m_mutex);
    if (m_cache.size() >= mostCached)
        m_cache.clear();
    ArrangementPtr& arrangement = m_cache[line];
    if (arrangement)
        return arrangement;

    QByteArray answer;
    if (m_failuresInARow < mostFailuresInARow)
        QMetaObject::invokeMethod(&m_context, [&] { answer = ask(line); }, Qt::BlockingQueuedConnection);
    const Result<Layout> layout = decodeLayout(std::string_view(answer.constData(), answer.size()), request);
    m_failuresInARow = layout ? 0 : m_failuresInARow + 1;
    arrangement = layout ? makeArrangement(*layout, false) : makeArrangement(simpleLayout(request), true);
    return arrangement;
}

} // namespace halfscope::ui
