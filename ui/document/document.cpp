#include "ui/document/document.h"

#include "ui/document/cli_reports.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

namespace fs = std::filesystem;

class Document::Edit final : public QUndoCommand {
public:
    Edit(Document& document, const QString& title, Project after)
        : QUndoCommand(title), m_document(document), m_before(document.m_project), m_after(std::move(after)) {}

    void undo() override {
        emit m_document.attemptStarted();
        m_document.adopt(m_before);
    }

    void redo() override { m_document.adopt(m_after); }

    [[nodiscard]] int id() const override {
        Project rest = m_after;
        rest.options.threshold = m_before.options.threshold;
        return rest == m_before ? 1 : -1;
    }

    bool mergeWith(const QUndoCommand* other) override {
        m_after = static_cast<const Edit*>(other)->m_after;
        setObsolete(m_after == m_before);
        return true;
    }

private:
    Document& m_document;
    Project m_before;
    Project m_after;
};

Document::Document(QObject* parent) : QObject(parent) {
    connect(&m_undoStack, &QUndoStack::cleanChanged, this, &Document::projectChanged);
    connect(&m_run, &ProjectRun::failed, this, &Document::failed);
    connect(&m_exportRun, &ExportRun::failed, this, &Document::failed);
    connect(&m_exportRun, &ExportRun::succeeded, this, [this](const Exported& exported) {
        warn({exported.warnings.begin() + std::ssize(exported.plan->warnings), exported.warnings.end()});
        if (m_exportRun.source() == source().subject) // After a reload, it may be about other weights.
            m_loader.learnWeights(exported);
    });
    connectLoader();
    connectAnalyser();
}

void Document::connectLoader() {
    connect(&m_loader, &SourceLoader::modelFailed, this, &Document::loadFailed);
    connect(&m_loader, &SourceLoader::profileFailed, this, &Document::failed);
    connect(&m_loader, &SourceLoader::changedOnDisk, this, &Document::forgetStaleResults);
    connect(&m_loader, &SourceLoader::rangesChanged, this, &Document::analyse);
    connect(&m_loader, &SourceLoader::modelLoaded, this, [this](const Project& fitted) {
        m_project.fingerprint = fitted.fingerprint;
        m_project.options = fitted.options;
        analyse();
        emit projectChanged();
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

void Document::open(const Project& project, const fs::path& projectPath) {
    m_project = project;
    m_projectPath = projectPath;
    m_loader.load(m_project);
}

void Document::reload() {
    // The steps may name nodes that are gone, and the verdicts may be about other weights.
    const bool wasModified = isModified();
    m_undoStack.clear();
    if (wasModified)
        markModified();
    m_results.clear();
    m_importJobs.clear();
    m_loader.load(m_project);
    emit projectChanged();
}

bool Document::isSettled() const {
    return !m_loader.isBusy() && !m_analyser.isBusy() && std::ranges::none_of(m_importJobs, &BackgroundJob::isRunning);
}

void Document::markSaved(const fs::path& projectPath) {
    m_projectPath = projectPath;
    m_undoStack.setClean();
    emit projectChanged();
}

BackgroundJob& Document::newImportJob() {
    m_importJobs.remove_if([](const BackgroundJob& job) { return !job.isRunning(); });
    return m_importJobs.emplace_back();
}

void Document::push(const QString& title, const Project& changed) {
    if (changed != m_project && !m_loader.isReadingModel())
        m_undoStack.push(new Edit(*this, title, changed));
}

void Document::adopt(const Project& from) {
    const bool hasOtherProfile = from.profile != m_project.profile;
    m_project = from;
    if (hasOtherProfile)
        m_loader.setProfile(m_project.profile); // The analysis follows when it has been read.
    else if (!m_loader.isBusy())
        analyse();
    emit projectChanged();
}

void Document::analyse() {
    m_analyser.setInput(source(), m_project);
    showVerdict();
}

void Document::showVerdict() {
    const CheckResultPtr result = currentResult();
    if (!source().subject || std::exchange(m_shownResult, result) == result)
        return;
    const Model& original = *source().subject->model;
    std::shared_ptr<const Verdict> verdict;
    if (Result<Verdict> read = readVerdict(original, result ? result->verdictJson : ""))
        verdict = std::make_shared<Verdict>(std::move(*read));
    m_analyser.showVerdict(original, verdict);
}

void Document::change(const QString& title, const ProjectEdit& edit) {
    emit attemptStarted();
    Project changed = m_project;
    edit(changed);
    push(title, changed);
}

void Document::edit(const QString& title, const PlanOptions& options) {
    change(title, [&](Project& project) { project.options = options; });
}

void Document::editFusions(const QString& title, const FusionOptions& fusion) {
    change(title, [&](Project& project) {
        project.fusion = fusion;
        project.isFusionChosen = true;
    });
}

void Document::editBlockList(const QString& title, BlockList list) {
    change(title, [&](Project& project) { project.options.blockList = std::move(list); });
}

void Document::editPins(const QString& title, PinList pins) {
    change(title, [&](Project& project) { project.options.pins = std::move(pins); });
}

void Document::useProfile(const fs::path& path) {
    Project changed = m_project;
    changed.profile = path;
    if (isLoaded() && !m_loader.isReadingModel())
        push("Profile", changed);
    else
        adopt(changed);
}

void Document::adoptCheck(const CheckResultPtr& result, Project atStart) {
    atStart.fingerprint = m_project.fingerprint; // The model may have been opened since.
    m_results.push_back(result);
    if (m_project != atStart) {
        useProfile(result->project.profile);
    } else {
        if (m_project.isFusionChosen && m_project.fusion.rescales && !result->project.fusion.rescales)
            emit warned("The check has switched rescaling off, since it keeps that only with a proof.");
        push("Check", result->appliedTo(m_project));
    }
    forgetStaleResults();
}

void Document::addResult(const CheckResultPtr& result) {
    m_results.push_back(result);
    forgetStaleResults();
}

void Document::forgetStaleResults() {
    if (m_results.empty())
        return;
    if (m_loader.hasChangedOnDisk())
        m_results.clear();
    std::erase_if(m_results, [](const CheckResultPtr& result) { return result->files.hasChanged(); });
    if (!m_loader.isBusy())
        showVerdict();
    emit projectChanged();
}

CheckResultPtr Document::failureOfPlan() const {
    for (const CheckResultPtr& result : m_results | std::views::reverse)
        if (result->proof == Proof::Failed && result->project.options == m_project.options &&
            result->project.fusion.rules == m_project.fusion.rules)
            return result;
    return nullptr;
}

CheckResultPtr Document::currentResult() const {
    for (const CheckResultPtr& result : m_results | std::views::reverse)
        if (result->isAbout(m_project))
            return result;
    return nullptr;
}

Standing Document::standing() const {
    if (const CheckResultPtr result = currentResult())
        return standingOf(*result);
    if (m_results.empty())
        return notChecked(hintFor(m_project.model, m_project.inputs));
    return outOfDate(standingOf(*m_results.back()));
}

void Document::warn(const std::vector<std::string>& notices) {
    for (const std::string& notice : notices)
        emit warned(sentence(notice));
}

} // namespace halfscope::ui
