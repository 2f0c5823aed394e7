#pragma once

#include "core/convert/conversion.h"
#include "core/export/export_model.h"
#include "ui/document/background_job.h"

#include <QFileSystemWatcher>

namespace halfscope::ui {

/// Reads a document's model and its profile in the background, and watches the model's files.
class SourceLoader final : public QObject {
    Q_OBJECT

public:
    SourceLoader();

    /// Reads the project's model, and then its profile.
    void load(const Project& project);
    /// An empty path stands for none. If the model is still being read, the profile follows it.
    void setProfile(const std::filesystem::path& path);
    /// An export measures the weights, and may block more for them. The window must show what was written.
    void learnWeights(const Exported& exported);

    /// Its parts are null until the model has been read.
    [[nodiscard]] const Source& current() const { return m_source; }
    [[nodiscard]] bool isReadingModel() const { return m_modelJob.isRunning(); }
    [[nodiscard]] bool isBusy() const { return m_modelJob.isRunning() || m_profileJob.isRunning(); }
    [[nodiscard]] bool hasChangedOnDisk() const;
    /// Whether that is so, or its files were incomplete.
    [[nodiscard]] bool mayBeOutOfDate() const;

signals:
    void progressed(const QString& stage);
    /// With the project as far as it fits that model.
    void modelLoaded(const Project& project, const std::vector<std::string>& notices);
    void modelFailed(const QString& message);
    void profileFailed(const QString& message);
    void rangesChanged();
    void changedOnDisk();

private:
    void readProfile();

    Source m_source;
    std::filesystem::path m_profile;
    QFileSystemWatcher m_watcher;
    BackgroundJob m_modelJob;
    BackgroundJob m_profileJob;
};

} // namespace halfscope::ui
