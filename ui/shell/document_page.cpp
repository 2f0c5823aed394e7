#include "ui/shell/document_page.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "ui/compare/extract_run.h"
#include "ui/shell/file_commands.h"
#include "ui/widgets/theme.h"

namespace halfscope::ui {

using Topic = NoticeStack::Topic;
using Tone = NoticeStack::Tone;

DocumentPage::DocumentPage(const Project& project, const std::filesystem::path& projectPath,
                           const std::shared_ptr<LayoutService>& layouts)
    : Page(project.model, {}), m_extractRun(new ExtractRun) {
    m_document.open(project, projectPath); // First, so that it loads while the widgets are made.
    m_body = new ModelView(m_document, layouts, *m_query);
    layout()->addWidget(m_body);
    setFocusProxy(m_body);
    connect(m_body, &ModelView::previewRequested, this, &DocumentPage::compareRequested);
    connect(m_body, &ModelView::saveWeightRequested, this, [this](ValueId weight) { saveWeightAs(*this, weight); });
    addTools();
    connectJob();
    connectNotices();
    refresh();
}

DocumentPage::~DocumentPage() {
    // Qt would delete the widgets only after the document that they refer to.
    m_document.blockSignals(true);
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete m_body;
    delete m_extractRun;
    m_document.undoStack().disconnect();
}

void DocumentPage::addTools() {
    m_query->setAccessibleName("Find");
    m_query->setPlaceholderText("Find (" + QKeySequence(QKeySequence::Find).toString(QKeySequence::NativeText) + ")");
    m_query->addAction(iconOf(Symbol::Find), QLineEdit::LeadingPosition);
    m_query->setFixedWidth(22 * gridStep);
    QUndoStack& steps = m_document.undoStack();
    QToolButton* undo = makeIconButton(Symbol::Undo, "Undo", this, [&steps] { steps.undo(); });
    QToolButton* redo = makeIconButton(Symbol::Redo, "Redo", this, [&steps] { steps.redo(); });
    const auto showSteps = [&steps, undo, redo] {
        undo->setEnabled(steps.canUndo());
        redo->setEnabled(steps.canRedo());
        undo->setToolTip(plainToolTip("Undo " + steps.undoText()));
        redo->setToolTip(plainToolTip("Redo " + steps.redoText()));
    };
    connect(&steps, &QUndoStack::indexChanged, this, showSteps);
    showSteps();
    for (QWidget* tool : std::initializer_list<QWidget*>{
             m_query, undo, redo,
             makeIconButton(Symbol::Compare, "Compare with the export", this, [this] { emit compareRequested(); }),
             makeIconButton(Symbol::Settings, "Advanced", this,
                            [this] { showAdvanced(AdvancedWindow::Page::Conversion); })})
        choiceBar().addTool(tool);
}

void DocumentPage::connectJob() {
    VerdictBar& bar = verdictBar();
    const auto check = [this] { startCheck(m_document); };
    bar.menu().addAction("Export Script or List…", this, [this] { exportScriptAs(*this); });
    bar.menu().addSeparator();
    bar.menu().addAction("Check Again", this, check);
    bar.menu().addAction("Profile Only", this, [this] { startProfile(m_document); });
    connect(&bar, &VerdictBar::checkRequested, this, check);
    connect(&bar, &VerdictBar::exportRequested, &m_exportFlow, &ExportFlow::start);
    connect(&bar, &VerdictBar::cancelRequested, this, [this] {
        m_document.run().cancel();
        m_document.exportRun().cancel();
        m_extractRun->cancel();
    });
    connect(&bar, &VerdictBar::nodeRequested, m_body, &ModelView::revealSourceNode);
    connect(&m_document, &Document::projectChanged, this, &DocumentPage::refresh);
    connect(&m_document, &Document::projectChanged, this, &Page::titleChanged);
    connect(&m_document, &Document::analysisChanged, this, &DocumentPage::refresh);
    connect(&m_document.run(), &CliRun::progressed, this, &DocumentPage::refresh);
    connect(&m_document.exportRun(), &ExportRun::progressed, this, &DocumentPage::refresh);
    connect(m_extractRun, &CliRun::progressed, this, &DocumentPage::refresh);
}

void DocumentPage::connectNotices() {
    SourceLoader& loader = m_document.loader();
    connect(&m_document, &Document::attemptStarted, this, &DocumentPage::forgetLastAttempt);
    connect(&m_document, &Document::warned, this, [this](const QString& message) { report(Tone::Warning, message); });
    connect(&m_document, &Document::failed, this, [this](const QString& message) { report(Tone::Error, message); });
    connect(&m_exportFlow, &ExportFlow::written, this, [this](const QString& message, bool isProven) {
        report(isProven ? Tone::Success : Tone::Warning, message);
    });
    connect(m_extractRun, &CliRun::failed, &m_document, &Document::failed);
    connect(m_extractRun, &ExtractRun::succeeded, this,
            [this](const std::vector<std::filesystem::path>& files, const QStringList& notes) {
                const QString wrote = toQt("Wrote " + join(textsOf(files), " and ") + ". ");
                report(notes.empty() ? Tone::Success : Tone::Warning, (wrote + notes.join(' ')).trimmed());
            });
    connect(
        &loader, &SourceLoader::modelLoaded, this,
        [this](const Project&, const std::vector<std::string>& messages) { replaceNotices(Topic::Model, messages); });
    connect(&loader, &SourceLoader::rangesChanged, this,
            [this] { replaceNotices(Topic::Profile, m_document.source().ranges->notices); });
    connect(&loader, &SourceLoader::changedOnDisk, this, [this] {
        notices().post(Topic::Model, Tone::Warning, "The model has changed on disk.",
                       {{"Reload", [this] { reload(); }}});
    });
    connect(&view(), &GraphView::sceneChanged, this, [this] {
        if (view().scene() && view().scene()->hasFallback)
            report(Tone::Warning, "Graphviz failed or took too long, so some groups have a simpler layout.");
    });
}

void DocumentPage::replaceNotices(Topic topic, const std::vector<std::string>& messages) {
    notices().clear(topic);
    for (const std::string& message : messages)
        notices().post(topic, Tone::Warning, sentence(message));
}

std::optional<Progress> DocumentPage::progress() {
    if (m_document.run().progress())
        return m_document.run().progress();
    return m_extractRun->progress() ? m_extractRun->progress() : m_document.exportRun().progress();
}

void DocumentPage::refresh() {
    QString size;
    if (m_document.isLoaded())
        size = toQt(formatted("{} · {}", countOf((*m_document.analysis().facts)[rootItem].nodes, "node"),
                              formatBytes(m_document.source().subject->model->file->store().totalBytes())));
    choiceBar().showSubject(title(), size);
    for (QWidget* bar : std::initializer_list<QWidget*>{&choiceBar(), &verdictBar()})
        bar->setEnabled(m_document.isLoaded());
    showJob(m_document.project(), m_document.standing(), progress(), m_document.run());
}

QString DocumentPage::title() const {
    const std::filesystem::path& model = m_document.project().model;
    return pathToQt(model.stem() == "model" ? model.parent_path().filename() / model.filename() : model.filename());
}

std::vector<std::pair<QString, CheckResultPtr>> DocumentPage::results() const {
    if (const CheckResultPtr result = m_document.currentResult())
        return {{title(), result}};
    return {};
}

void DocumentPage::change(const QString& title, const ProjectEdit& edit) {
    m_document.change(title, edit);
}

void DocumentPage::editInputs() {
    // The dialog waits, and the model may be reloaded meanwhile.
    const ModelPtr model = m_document.source().subject->model;
    askForInputs(m_document.project().inputs, model.get());
}

void DocumentPage::reload() {
    forgetLastAttempt();
    m_document.reload();
}

void DocumentPage::showAdvanced(AdvancedWindow::Page page) {
    if (!m_advanced) {
        m_advanced = new AdvancedWindow(m_document, this);
        m_advanced->setWindowTitle("Advanced: " + title().replace("[*]", "[*][*]"));
        connect(m_advanced, &AdvancedWindow::exportRangesRequested, this, [this] { exportRangesAs(*this); });
        connect(m_advanced, &AdvancedWindow::importPinsRequested, this, [this] { importPinsFrom(*this); });
        connect(m_advanced, &AdvancedWindow::importMeasurementRequested, this,
                [this] { importMeasurementFrom(*this); });
        connect(m_advanced, &AdvancedWindow::exportPinsRequested, this,
                [this](bool includesAutomatic) { exportPinsAs(*this, includesAutomatic); });
    }
    m_advanced->showPage(page);
}

} // namespace halfscope::ui
