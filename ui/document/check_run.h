#pragma once

#include "core/accuracy/verdict.h"
#include "core/convert/placed.h"
#include "ui/document/cli_flags.h"
#include "ui/document/cli_run.h"

namespace halfscope::ui {

/// A run that checks a plan against the real thing: verifying, tuning, or asking the runtime for its placement.
class CheckRun final : public CliRun {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t { Verify, Tune, Measure };

    /// With no `converted` file, it tries the project's plan.
    void verify(const SubjectPtr& subject, const Project& project, const InputChoice& inputs,
                const std::filesystem::path& converted);
    void tune(const SubjectPtr& subject, const Project& project, const InputChoice& inputs);
    /// `optimization` is as the flag spells it.
    void measure(const Placed& placed, const Project& project, const QString& optimization);

    [[nodiscard]] Kind kind() const { return m_kind; }
    [[nodiscard]] double errorLimit() const { return m_errorLimit; }
    void setErrorLimit(double limit) { m_errorLimit = limit; }

    /// What the last verdict is about: a file, or else a plan.
    [[nodiscard]] const std::filesystem::path& verifiedFile() const { return m_verifiedFile; }
    [[nodiscard]] const Project& verifiedProject() const { return m_verifiedProject; }
    /// Empty unless the last result is that of tuning.
    [[nodiscard]] const QString& tuningOutcome() const { return m_tuningOutcome; }

signals:
    void verified(const SubjectPtr& subject, const std::shared_ptr<const Verdict>& verdict);
    void tuned(const SubjectPtr& subject, const std::vector<std::string>& addedNodes);
    void measured(const ModelPtr& model, const MeasurementPtr& measurement, const std::string& measuredBy);

private:
    /// Gets the path of the project's file, which the run is handed.
    using Arguments = std::function<QStringList(const QString& projectFile, const ScratchFolder& folder)>;
    using Reader = std::function<Result<>(const std::string& json, const ScratchFolder& folder)>;

    void start(Kind kind, const Project& project, const Arguments& arguments, const Reader& read);
    void conclude(const std::string& json) override;

    Kind m_kind = Kind::Verify;
    double m_errorLimit = Verdict::usualLimit;
    std::function<Result<>(const std::string& json)> m_read;
    std::filesystem::path m_verifiedFile;
    Project m_verifiedProject;
    QString m_tuningOutcome;
};

} // namespace halfscope::ui
