#pragma once

#include "core/hierarchy/layout.h"

#include <QPainterPath>
#include <QProcess>
#include <QThread>

#include <chrono>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace halfscope::ui {

/// An edge, ready to draw.
struct Route {
    QPainterPath path;
    QRectF bounds;
    QPolygonF arrow;
    QPointF middle;
};

/// A Layout in Qt's terms. Groups of the same structure share one.
struct Arrangement {
    QSizeF size;
    std::vector<QPointF> centres;
    std::vector<Route> routes;
    bool isFallback = false;
};

using ArrangementPtr = std::shared_ptr<const Arrangement>;

/// Keeps a halfscope-layout process and a cache of its answers. If the process hangs or dies, a simple layout stands
/// in.
class LayoutService {
public:
    explicit LayoutService(QString program, std::chrono::milliseconds patience = std::chrono::seconds(4));
    LayoutService(const LayoutService&) = delete;
    LayoutService(LayoutService&&) = delete;
    LayoutService& operator=(const LayoutService&) = delete;
    LayoutService& operator=(LayoutService&&) = delete;
    ~LayoutService();

    /// Waits for the answer, so it is not for the UI thread.
    ArrangementPtr arrange(const LayoutRequest& request);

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
    std::unordered_map<std::string, ArrangementPtr> m_cache;
    int m_failuresInARow = 0;
};

} // namespace halfscope::ui
