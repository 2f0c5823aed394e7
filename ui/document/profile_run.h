#pragma once

#include "ui/document/cli_flags.h"
#include "ui/document/cli_run.h"

namespace halfscope::ui {

class ProfileRun final : public CliRun {
    Q_OBJECT

public:
    /// What the next run is fed. Verifying and tuning take the same.
    InputChoice& request() { return m_request; }
    void start(const std::filesystem::path& model, const std::filesystem::path& output);

    [[nodiscard]] const std::filesystem::path& output() const { return m_output; }
    /// Why the last run took its device.
    [[nodiscard]] const QString& deviceReason() const { return m_deviceReason; }

signals:
    /// Also for a run that was cut short after some samples.
    void succeeded(const std::filesystem::path& profile);

private:
    void conclude(const std::string& json) override;

    InputChoice m_request;
    std::filesystem::path m_output;
    QString m_deviceReason;
};

} // namespace halfscope::ui
