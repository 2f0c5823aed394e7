#include "ui/document/document.h"

#include "ui/document/run_commands.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

namespace fs = std::filesystem;

class Document::Edit final : public QUndoCommand {
public:
    Edit(Document& document, const QString& title, Project after)
        : QUndoCommand(title), m_document(document), m_before(document.m_project), m_after(std::move(after)) {}

    void undo() override { m_document.adoptChoices(m_before); }
    void redo() override { m_document.adoptChoices(m_after); }
    [[nodiscard]] int id() const override {
        const PlanOptions& before = m_before.options;
        return before.threshold != m_after.options.threshold && before.format == m_after.options.format ? 1 : -1;
    }

    bool mergeWith(const QUndoCommand* other) override {
        m_after = static_cast<const Edit*>(other)->m_after;
        setObsolete(m_after.options == m_before.options);
        return true;
    }

private:
    Document& m_document;
    Project m_before;
    Project m_after;
};

Document::Document(QObject* parent) : QObject(parent) {
    connect(&m_undoStack, &QUndoStack::cleanChanged, this, &Document::projectChanged);
    connectLoader();
    connectAnalyser();
    connectRuns();
}

void Document::connectLoader() {
    connect(&m_loader, &SourceLoader::modelFailed, this, &Document::loadFailed);
    connect(&m_loader, &SourceLoader::profileFailed, this, &Document::failed);
    connect(&m_loader, &SourceLoader::weightsLearned, this, &Document::analyse);
    connect(&m_loader, &SourceLoader::modelLoaded, this,
            [this](const Project& fitted, const std::vector<std::string>& notices) {
                m_project.fingerprint = fitted.fingerprint;
                m_project.options = fitted.options;
                warn(notices);
                analyse();
            });
    connect(&m_loader, &SourceLoader::profileLoaded, this, [this](const fs::path& path, bool isNewChoice) {
        warn(source().ranges->notices);
        m_project.profile = path;
        // A profile that the user has a file of is no unsaved work, unless a project should now point to it.
        if (isNewChoice && (path == m_profileRun.output() || !m_projectPath.empty()))
            m_hasUnsavedProfile = true;
        emit projectChanged();
        analyse();
    });
}

void Document::connectAnalyser() {
    connect(&m_analyser, &Analyser::changed, this, [this](bool isNewOutline) {
        if (isNewOutline)
            m_selection.setGraph(analysis());
        emit analysisChanged(isNewOutline);
    });
    connect(&m_analyser, &Analyser::failed, this, [this](const Error& error) {
        if (isLoaded()) {
            emit failed(sentence(error.message));
        } else if (!std::exchange(m_project.fusion.rules, {}).empty()) {
            warn({"the project opens without its fusions: " + error.message});
            analyse();
        } else {
            emit loadFailed(sentence(error.message));
        }
    });
}

void Document::connectRuns() {
    connect(&m_profileRun, &ProfileRun::failed, this, &Document::failed);
    connect(&m_exportRun, &ExportRun::failed, this, &Document::failed);
    connect(&m_checkRun, &CheckRun::failed, this, &Document::failed);
    connect(&m_profileRun, &ProfileRun::succeeded, &m_loader, &SourceLoader::loadProfile);
    // A result for a model that has been reloaded since may be about other weights.
    connect(&m_exportRun, &ExportRun::succeeded, this, [this](const Exported& exported) {
        warn({exported.warnings.begin() + std::ssize(exported.plan->warnings), exported.warnings.end()});
        if (m_exportRun.source() == source().subject)
            m_loader.learnWeights(exported);
        if (m_exportRun.isToBeVerified())
            startVerifying(*this, exported.files.front());
    });
    connect(&m_checkRun, &CheckRun::verified, this,
            [this](const SubjectPtr& subject, const std::shared_ptr<const Verdict>& verdict) {
                m_analyser.showVerdict(*subject->model, subject == source().subject ? verdict : nullptr);
            });
    connect(&m_checkRun, &CheckRun::measured, &m_analyser,
            [this](const ModelPtr& model, const MeasurementPtr& measurement, const std::string& measuredBy) {
                m_analyser.showMeasurement(*model, measurement, measuredBy);
            });
    connect(&m_checkRun, &CheckRun::tuned, this,
            [this](const SubjectPtr& subject, const std::vector<std::string>& added) {
                if (subject != source().subject)
                    return;
                BlockList list = m_project.options.blockList;
                for (const std::string& id : added)
                    list[{RuleKind::Node, id}] = Choice::Block;
                editBlockList("Tune", std::move(list));
            });
}

void Document::open(const Project& project, const fs::path& projectPath) {
    m_project = project;
    m_projectPath = projectPath;
    m_loader.load(m_project);
}

void Document::reload() {
    // The steps may name nodes that are gone.
    const bool wasModified = isModified();
    m_undoStack.clear();
    if (wasModified)
        markModified();
    m_importJobs.clear();
    m_loader.load(m_project);
}

bool Document::isSettled() const {
    return !m_loader.isBusy() && !m_analyser.isBusy() && std::ranges::none_of(m_importJobs, &BackgroundJob::isRunning);
}

bool Document::isModified() const {
    return !m_undoStack.isClean() || m_hasUnsavedProfile;
}

void Document::markSaved(const fs::path& projectPath, const fs::path& profilePath) {
    m_projectPath = projectPath;
    m_project.profile = profilePath;
    m_hasUnsavedProfile = false;
    m_undoStack.setClean();
    emit projectChanged();
}

void Document::markModified() {
    m_undoStack.resetClean();
}

BackgroundJob& Document::newImportJob() {
    m_importJobs.remove_if([](const BackgroundJob& job) { return !job.isRunning(); });
    return m_importJobs.emplace_back();
}

void Document::push(const QString& title, const Project& changed) {
    if ((changed.options != m_project.options || changed.fusion != m_project.fusion) && !m_loader.isReadingModel())
        m_undoStack.push(new Edit(*this, title, changed));
}

void Document::adoptChoices(const Project& from) {
    m_project.options = from.options;
    m_project.fusion = from.fusion;
    emit projectChanged();
    analyse();
}

void Document::edit(const QString& title, const PlanOptions& options) {
    push(title, {.options = options, .fusion = m_project.fusion});
}

void Document::editFusions(const QString& title, const FusionOptions& fusion) {
    push(title, {.options = m_project.options, .fusion = fusion});
}

void Document::editBlockList(const QString& title, BlockList list) {
    PlanOptions options = m_project.options;
    options.blockList = std::move(list);
    edit(title, options);
}

void Document::editPins(const QString& title, PinList pins) {
    PlanOptions options = m_project.options;
    options.pins = std::move(pins);
    edit(title, options);
}

void Document::warn(const std::vector<std::string>& notices) {
    for (const std::string& notice : notices)
        emit warned(sentence(notice));
}

} // namespace halfscope::ui
