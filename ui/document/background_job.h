#pragma once

#include "core/base/job.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <memory>

namespace halfscope::ui {

/// Runs work off the UI thread. The newest request wins: an earlier one is asked to stop, and its result is dropped.
/// Work must capture values, never its owner. Callbacks run on the UI thread, and never after this object is gone.
class BackgroundJob {
public:
    BackgroundJob() = default;
    BackgroundJob(const BackgroundJob&) = delete;
    BackgroundJob(BackgroundJob&&) = delete;
    BackgroundJob& operator=(const BackgroundJob&) = delete;
    BackgroundJob& operator=(BackgroundJob&&) = delete;
    ~BackgroundJob() { abandon(); }

    /// `work` takes a JobContext and returns a Result, which `onDone` gets.
    template <typename Work, typename OnDone>
    void replace(Work work, OnDone onDone, const std::function<void(const Progress&)>& onProgress = {}) {
        abandon();
        m_run = std::make_shared<Run>();
        QThreadPool::globalInstance()->start(
            [run = m_run, work = std::move(work), onDone = std::move(onDone), onProgress] {
                JobContext job{run->stop.get_token()};
                if (onProgress)
                    job.onProgress = [&](const Progress& progress) {
                        deliver(run, [onProgress, progress] { onProgress(progress); });
                    };
                auto result = std::make_shared<decltype(work(job))>(guarded(work, job));
                deliver(run, [run, onDone, result] {
                    run->isWanted = false;
                    onDone(std::move(*result));
                });
            });
    }

    /// Asks the work to stop. Its result still arrives, since it may have finished anyway.
    void cancel() {
        if (m_run)
            m_run->stop.request_stop();
    }

    void abandon() {
        cancel();
        if (m_run)
            m_run->isWanted = false;
    }

    [[nodiscard]] bool isRunning() const { return m_run && m_run->isWanted; }

private:
    struct Run {
        std::stop_source stop;
        bool isWanted = true; ///< Only the UI thread touches it.
    };

    template <typename Work>
    static auto guarded(const Work& work, const JobContext& job) -> decltype(work(job)) {
        try {
            HS_TRY(job.checkpoint());
            return work(job);
        } catch (const std::bad_alloc&) {
            return fail("out of memory");
        } catch (const std::exception& error) {
            return fail("{}", error.what());
        }
    }

    static void deliver(const std::shared_ptr<Run>& run, const std::function<void()>& callback) {
        const auto callIfWanted = [run, callback] {
            if (run->isWanted)
                callback();
        };
        if (QCoreApplication* application = QCoreApplication::instance())
            QMetaObject::invokeMethod(application, callIfWanted, Qt::QueuedConnection);
    }

    std::shared_ptr<Run> m_run;
};

} // namespace halfscope::ui
