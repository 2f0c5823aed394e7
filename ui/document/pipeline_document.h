#pragma once

#include "ui/document/document.h"

#include <QPointer>

namespace halfscope::ui {

/// A folder of models that are checked and exported together. Each has a project, which its own tab may edit.
class PipelineDocument final : public QObject {
    Q_OBJECT

public:
    struct Row {
        Member member;
        std::uint64_t weightBytes = 0;
        Project project;
        CheckResultPtr result;
        QPointer<Document> document; ///< Null unless it is open.
    };

    explicit PipelineDocument(std::filesystem::path folder);

    [[nodiscard]] const std::filesystem::path& folder() const { return m_folder; }
    [[nodiscard]] bool isLoading() const { return m_loadJob.isRunning(); }
    [[nodiscard]] const std::vector<Row>& rows() const { return m_rows; }
    /// The choices that were made for all models. It names none of them.
    [[nodiscard]] const Project& common() const { return m_common; }
    [[nodiscard]] Standing standing() const;
    [[nodiscard]] Standing standingOfRow(std::size_t index) const;
    /// Those of the last check of all models. Empty if anything has changed since.
    [[nodiscard]] std::map<std::string, CheckResultPtr> currentResults() const;
    ProjectRun& run() { return m_run; }

    void changeAll(const QString& title, const ProjectEdit& edit);
    /// Those of a run whose files have changed on disk since. Touches the disk.
    void forgetStaleResults();
    /// Whether closing it would lose inputs or plans.
    [[nodiscard]] bool hasWork() const { return m_report || m_common.inputs != InputChoice(); }
    /// From now on the row follows the document, which must have been opened with the row's project.
    void link(std::size_t index, Document& document);

    /// With an `output`, the folder is written too: unless it fails, or with `force` even then.
    void check(const std::filesystem::path& output = {}, bool force = false);

signals:
    void changed();
    void failed(const QString& message);
    /// After a check that had an output.
    void exportEnded(const std::filesystem::path& output, bool isWritten);

private:
    [[nodiscard]] Result<QStringList> saveProjects(const ScratchFolder& folder) const;
    void follow(Row& row);
    void adopt(const CheckReport& report, const std::vector<Row>& atStart);

    std::filesystem::path m_folder;
    Project m_common;
    std::vector<Row> m_rows;
    std::optional<CheckReport> m_report;
    ProjectRun m_run;
    BackgroundJob m_loadJob;
};

} // namespace halfscope::ui
