#pragma once

#include "core/base/job.h"
#include "core/base/scratch_folder.h"
#include <QProcess>
#include <QTimer>
#include <optional>

namespace halfscope::ui {

/// A run of halfscope-cli. A crash in the runtime ends only that process, and Cancel always works.
class CliRun : public QObject {
    Q_OBJECT

public:
    CliRun();
    CliRun(const CliRun&) = delete;
    CliRun(CliRun&&) = delete;
    CliRun& operator=(const CliRun&) = delete;
    CliRun& operator=(CliRun&&) = delete;
    ~CliRun() override;

    /// Asks it to stop and keep what it has. A second call, or a long wait, kills it.
    void cancel();

    /// Nothing while no run is under way.
    [[nodiscard]] const std::optional<Progress>& progress() const { return m_progress; }
    /// Whether the last run was asked to stop.
    [[nodiscard]] bool wasCancelled() const { return m_wasCancelled; }
    /// What it has said besides progress, warnings and errors, such as why it took its device.
    [[nodiscard]] const QStringList& notes() const { return m_notes; }
    [[nodiscard]] qint64 processId() const { return m_process.processId(); }

signals:
    void progressed();
    void failed(const QString& message);

protected:
    /// Makes the folder for the run's files. It fails while a run is under way.
    [[nodiscard]] Result<ScratchPtr> prepare();
    void launch(const QStringList& arguments);
    /// `json` is what the command printed, and is empty if it failed or was killed.
    virtual void conclude(const std::string& json) = 0;

private:
    void readMessages();
    void finish(const QString& failure);
    [[nodiscard]] QString describeExit(int code, QProcess::ExitStatus status) const;

    QProcess m_process;
    QTimer m_grace;
    ScratchPtr m_folder;
    std::optional<Progress> m_progress;
    bool m_wasCancelled = false;
    QStringList m_notes;
    QString m_error;
    QString m_otherOutput;
};

/// The path of a program that is installed beside this one.
QString helperProgram(const QString& name);

} // namespace halfscope::ui
