#pragma once

#include "core/convert/conversion.h"
#include "core/export/export_model.h"
#include "ui/document/background_job.h"

#include <QObject>

namespace halfscope::ui {

/// A document's export: where it goes, how far it is, and how the last one ended.
class ExportRun final : public QObject {
    Q_OBJECT

public:
    /// `latest` may be out of date, and only saves work.
    void start(const Source& source, const Project& project, const ConversionPtr& latest,
               const std::filesystem::path& target);
    void cancel() { m_job.cancel(); }

    /// What the last export was made from.
    [[nodiscard]] const SubjectPtr& source() const { return m_source; }
    [[nodiscard]] bool isToBeVerified() const { return m_isToBeVerified; }
    void setToBeVerified(bool isToBe) { m_isToBeVerified = isToBe; }

    /// As the user typed it.
    [[nodiscard]] const QString& target() const { return m_target; }
    void setTarget(const QString& target) { m_target = target; }
    /// Nothing while no export is under way.
    [[nodiscard]] const std::optional<Progress>& progress() const { return m_progress; }
    [[nodiscard]] const QString& outcome() const { return m_outcome; }

signals:
    void progressed();
    void succeeded(const Exported& exported);
    void failed(const QString& message);

private:
    SubjectPtr m_source;
    bool m_isToBeVerified = false;
    QString m_target;
    std::optional<Progress> m_progress;
    QString m_outcome;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
