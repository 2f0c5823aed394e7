#pragma once

#include "core/convert/conversion.h"
#include "core/export/export_model.h"
#include "ui/document/background_job.h"

#include <QObject>

namespace halfscope::ui {

/// A document's export, and how far it is.
class ExportRun final : public QObject {
    Q_OBJECT

public:
    /// `latest` may be out of date, and only saves work.
    void start(const Source& source, const Project& project, const ConversionPtr& latest,
               const std::filesystem::path& target);
    void cancel() { m_job.cancel(); }

    /// What the last export was made from.
    [[nodiscard]] const SubjectPtr& source() const { return m_source; }
    /// Nothing while no export is under way.
    [[nodiscard]] const std::optional<Progress>& progress() const { return m_progress; }

signals:
    void progressed();
    void succeeded(const Exported& exported);
    void failed(const QString& message);

private:
    SubjectPtr m_source;
    std::optional<Progress> m_progress;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
