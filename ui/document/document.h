#pragma once

#include "core/explore/item_facts.h"
#include "core/project/project.h"
#include "ui/document/background_job.h"
#include "ui/document/export_run.h"
#include "ui/document/profile_run.h"
#include "ui/document/selection.h"

#include "core/cost/work.h"
#include "core/fusion/fused_plan.h"
#include "ui/document/analysis.h"
#include "ui/document/check_run.h"
#include <QFileSystemWatcher>
#include <QUndoStack>
#include <list>

namespace halfscope::ui {

/// One open model and the work on it. Only the user's intent is stored and undone; the rest is derived in the
/// background.
class Document final : public QObject {
    Q_OBJECT

public:
    explicit Document(QObject* parent = nullptr);

    /// Starts loading `project.model`, then its profile. `projectPath` is empty for a bare model.
    void open(const Project& project, const std::filesystem::path& projectPath = {});
    /// Reads the model again, and keeps the rules that still match.
    void reload();

    /// Whether its files have changed, or were incomplete.
    [[nodiscard]] bool mayBeOutOfDate() const;

    /// Until then, only the paths may be asked for.
    [[nodiscard]] bool isLoaded() const { return m_analysis.plan != nullptr; }
    /// Whether nothing is being loaded or worked out.
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] const Analysis& analysis() const { return m_analysis; }
    [[nodiscard]] const Plan& plan() const { return *m_analysis.plan; }
    [[nodiscard]] const Model& model() const { return plan().model(); }

    /// The newest state, which the analysis may not show yet.
    [[nodiscard]] const Project& project() const { return m_project; }
    [[nodiscard]] const RangesPtr& ranges() const { return m_ranges; }
    [[nodiscard]] const std::filesystem::path& projectPath() const { return m_projectPath; }
    [[nodiscard]] bool isModified() const;
    void markSaved(const std::filesystem::path& projectPath, const std::filesystem::path& profilePath);
    void markModified();

    Selection& selection() { return m_selection; }
    QUndoStack& undoStack() { return m_undoStack; }
    ProfileRun& profileRun() { return m_profileRun; }
    ExportRun& exportRun() { return m_exportRun; }
    CheckRun& checkRun() { return m_checkRun; }

    /// One step of undo. Successive changes of the threshold alone merge.
    void edit(const QString& title, const PlanOptions& options);
    void editBlockList(const QString& title, BlockList list);
    void importBlockList(const std::filesystem::path& path);
    void editPins(const QString& title, PinList pins);
    void importPins(const std::filesystem::path& path);
    /// A verbose log or profiling JSON.
    void importMeasurement(const std::filesystem::path& path);
    [[nodiscard]] const QString& measurementSource() const { return m_measurementSource; }
    void setPlacesPlan(bool placesPlan);
    void setShowsFused(bool showsFused);

    void setOutlineOptions(const OutlineOptions& options);
    void loadProfile(const std::filesystem::path& path);
    /// False, with a warning, while the model or a profile is being read: an export would miss its ranges.
    bool requireRanges();
    void exportModel(const std::filesystem::path& target);
    /// With no file, it verifies the plan.
    void verify(const std::filesystem::path& converted = {});
    void tune();
    /// Verifies the fusions alone, in float32: one match, or all that are chosen.
    void checkParity(const std::string& matchId);

    void warn(const std::vector<std::string>& notices);

signals:
    void progressed(const QString& stage);
    /// The outline changed too if `isNewOutline`, so item ids from before are void.
    void analysisChanged(bool isNewOutline);
    void projectChanged();
    void warned(const QString& message);
    void failed(const QString& message);
    void loadFailed(const QString& message);
    void changedOnDisk();

private:
    class Edit;

    void connectChecks();
    /// Reads a file for the current model in the background, and reports a failure.
    template <typename Read, typename Take>
    void importWith(const Read& read, const Take& take);
    void load();
    void setOptions(const PlanOptions& options);
    void setRanges(RangesPtr ranges);
    void readProfile();
    void learnWeights(const Exported& exported);
    void analyse();
    void publish(Analysis analysis);

    Project m_project;
    std::filesystem::path m_projectPath;
    bool m_hasUnsavedProfile = false;
    std::filesystem::path m_incomingProfile; ///< Chosen, but not yet read.
    SubjectPtr m_subject;
    RangesPtr m_ranges;
    std::shared_ptr<const LazyWork> m_work;
    Observations m_observed;
    QString m_measurementSource;
    bool m_placesPlan = true;
    bool m_showsFused = false;
    OutlineOptions m_outlineOptions;
    Analysis m_analysis;

    Selection m_selection;
    QUndoStack m_undoStack;
    QFileSystemWatcher m_watcher;
    ProfileRun m_profileRun;
    ExportRun m_exportRun;
    CheckRun m_checkRun;
    BackgroundJob m_loadJob;
    BackgroundJob m_profileJob;
    std::list<BackgroundJob> m_importJobs;
    BackgroundJob m_analysisJob;
};

} // namespace halfscope::ui
