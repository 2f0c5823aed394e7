#pragma once

#include "ui/document/analyser.h"
#include "ui/document/export_run.h"
#include "ui/document/project_run.h"
#include "ui/document/selection.h"
#include "ui/document/source_loader.h"
#include "ui/document/standing.h"

#include <QUndoStack>
#include <list>

namespace halfscope::ui {

using ProjectEdit = std::function<void(Project&)>;

/// One open project. It stores and undoes the user's choices alone, and ties together the parts that do the rest.
class Document final : public QObject {
    Q_OBJECT

public:
    explicit Document(QObject* parent = nullptr);

    /// Starts loading `project.model`, then its profile. `projectPath` is empty for a bare model.
    void open(const Project& project, const std::filesystem::path& projectPath = {});
    /// Reads the model again, and keeps the rules that still match.
    void reload();

    /// Until then, only the paths may be asked for.
    [[nodiscard]] bool isLoaded() const { return analysis().plan != nullptr; }
    /// Whether nothing is being loaded or worked out.
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] const Analysis& analysis() const { return m_analyser.current(); }
    /// These two are of the graph that is drawn.
    [[nodiscard]] const Plan& plan() const { return *analysis().plan; }
    [[nodiscard]] const Model& model() const { return plan().model(); }

    /// The newest state, which the analysis may not show yet.
    [[nodiscard]] const Project& project() const { return m_project; }
    [[nodiscard]] const Source& source() const { return m_loader.current(); }
    [[nodiscard]] const std::filesystem::path& projectPath() const { return m_projectPath; }
    [[nodiscard]] bool isModified() const { return !m_undoStack.isClean(); }
    void markSaved(const std::filesystem::path& projectPath);
    void markModified() { m_undoStack.resetClean(); }

    SourceLoader& loader() { return m_loader; }
    Analyser& analyser() { return m_analyser; }
    Selection& selection() { return m_selection; }
    QUndoStack& undoStack() { return m_undoStack; }
    ProjectRun& run() { return m_run; }
    ExportRun& exportRun() { return m_exportRun; }
    /// For reading a file that is about the current model. A reload abandons it.
    BackgroundJob& newImportJob();

    /// Each is one step of undo. Successive changes of the threshold alone merge.
    void change(const QString& title, const ProjectEdit& edit);
    void edit(const QString& title, const PlanOptions& options);
    void editFusions(const QString& title, const FusionOptions& fusion);
    void editBlockList(const QString& title, BlockList list);
    void editPins(const QString& title, PinList pins);
    /// The same, unless the model is still being opened: then it is as if the project had come with this profile.
    void useProfile(const std::filesystem::path& path);

    /// Takes over the plan that a check arrived at. If the user has made changes since `atStart`, only its profile.
    void adoptCheck(const CheckResultPtr& result, Project atStart);
    void addResult(const CheckResultPtr& result);
    /// Those whose model or inputs have changed on disk since. Touches the disk.
    void forgetStaleResults();
    /// The last verdict that failed these choices, on whatever inputs and rescaled or not. Null if there is none.
    [[nodiscard]] CheckResultPtr failureOfPlan() const;
    /// The verdict on the project as it is now. Null if there is none.
    [[nodiscard]] CheckResultPtr currentResult() const;
    [[nodiscard]] Standing standing() const;

    void warn(const std::vector<std::string>& notices);

signals:
    /// The outline changed too if `isNewOutline`, so item ids from before are void.
    void analysisChanged(bool isNewOutline);
    void projectChanged();
    /// The user has begun something new, so what was said of the last attempt is past.
    void attemptStarted();
    void warned(const QString& message);
    void failed(const QString& message);
    void loadFailed(const QString& message);

private:
    class Edit;

    void connectLoader();
    void connectAnalyser();
    void push(const QString& title, const Project& changed);
    void adopt(const Project& from);
    void analyse();
    void showVerdict();

    Project m_project;
    std::filesystem::path m_projectPath;
    std::vector<CheckResultPtr> m_results; ///< Undo may bring back the plan of any.
    CheckResultPtr m_shownResult;

    Selection m_selection;
    QUndoStack m_undoStack;
    SourceLoader m_loader;
    Analyser m_analyser;
    ProjectRun m_run;
    ExportRun m_exportRun;
    std::list<BackgroundJob> m_importJobs;
};

} // namespace halfscope::ui
