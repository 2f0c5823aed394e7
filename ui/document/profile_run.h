#pragma once

#include "core/base/job.h"
#include "core/inputs/sample_source.h"

#include <QProcess>

#include <optional>

namespace halfscope::ui {

struct ProfileRequest {
    bool usesFiles = false;
    std::vector<std::filesystem::path> inputs;
    RandomInputs random;
};

/// A run of `halfscope-cli profile`. A crash in the runtime ends only that process, and Cancel always works.
class ProfileRun final : public QObject {
    Q_OBJECT

public:
    ProfileRun();
    ProfileRun(const ProfileRun&) = delete;
    ProfileRun(ProfileRun&&) = delete;
    ProfileRun& operator=(const ProfileRun&) = delete;
    ProfileRun& operator=(ProfileRun&&) = delete;
    ~ProfileRun() override;

    /// What the next run is fed.
    ProfileRequest& request() { return m_request; }

    void start(const std::filesystem::path& model, const std::filesystem::path& output);
    void cancel();

    /// Nothing while no run is under way.
    [[nodiscard]] const std::optional<Progress>& progress() const { return m_progress; }
    [[nodiscard]] const std::filesystem::path& output() const { return m_output; }
    [[nodiscard]] qint64 processId() const { return m_process.processId(); }

signals:
    void progressed();
    void succeeded(const std::filesystem::path& profile);
    void failed(const QString& message);

private:
    void readMessages();
    void finish(const QString& failure);
    [[nodiscard]] QString describeExit(int code, QProcess::ExitStatus status) const;

    ProfileRequest m_request;
    QProcess m_process;
    std::filesystem::path m_output;
    std::optional<Progress> m_progress;
    QString m_error;
    QString m_otherOutput;
    bool m_isCancelled = false;
};

/// The path of a program that is installed beside this one.
QString helperProgram(const QString& name);

} // namespace halfscope::ui
