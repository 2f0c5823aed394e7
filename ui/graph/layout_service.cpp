#include "ui/graph/layout_service.h"

#include <QDeadlineTimer>

namespace halfscope::ui {
namespace {

/// After this many, the helper is taken to be broken, and is no longer waited for.
constexpr int mostFailuresInARow = 3;
constexpr std::size_t mostCached = 20'000;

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

std::optional<Columns> LayoutService::findColumns(const RowGraph& graph) {
    const std::string line = encode(graph);
    const std::scoped_lock lock(m_mutex);
    if (m_cache.size() >= mostCached)
        m_cache.clear();
    const auto [entry, isNew] = m_cache.try_emplace(line);
    if (!isNew || m_failuresInARow >= mostFailuresInARow)
        return entry->second;

    QByteArray answer;
    QMetaObject::invokeMethod(&m_context, [&] { answer = ask(line); }, Qt::BlockingQueuedConnection);
    if (Result<Columns> columns = decodeColumns(std::string_view(answer.constData(), answer.size()), graph))
        entry->second = std::move(*columns);
    m_failuresInARow = entry->second ? 0 : m_failuresInARow + 1;
    return entry->second;
}

} // namespace halfscope::ui
