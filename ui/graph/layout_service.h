#pragma once

#include "core/hierarchy/columns.h"

#include <QProcess>
#include <QThread>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace halfscope::ui {

/// Keeps a halfscope-layout process and a cache of its answers.
class LayoutService {
public:
    explicit LayoutService(QString program, std::chrono::milliseconds patience = std::chrono::seconds(4));
    LayoutService(const LayoutService&) = delete;
    LayoutService(LayoutService&&) = delete;
    LayoutService& operator=(const LayoutService&) = delete;
    LayoutService& operator=(LayoutService&&) = delete;
    ~LayoutService();

    /// Waits for the answer, so it is not for the UI thread. Nothing if the process hangs or dies.
    std::optional<Columns> findColumns(const RowGraph& graph);

private:
    // These run on m_thread, which a QProcess is bound to.
    void startProcess();
    void stopProcess();
    QByteArray ask(const std::string& line);

    QString m_program;
    std::chrono::milliseconds m_patience;
    QThread m_thread;
    QObject m_context;
    std::unique_ptr<QProcess> m_process;

    std::mutex m_mutex;
    std::unordered_map<std::string, std::optional<Columns>> m_cache;
    int m_failuresInARow = 0;
};

} // namespace halfscope::ui
