#include "ui/shell/workspace.h"

#include "core/base/file.h"
#include "core/base/paths.h"
#include "ui/compare/compare_page.h"
#include "ui/document/imports.h"
#include "ui/shell/pipeline_page.h"
#include "ui/widgets/dialogs.h"

#include <QDir>
#include <QPointer>
#include <QSettings>

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

constexpr qsizetype mostRecentFiles = 8;

QString titleOfTab(const QWidget* tab) {
    if (const auto* comparison = qobject_cast<const ComparePage*>(tab))
        return comparison->title();
    return tab ? qobject_cast<const Page*>(tab)->title() : QString();
}

/// With the fusions that a check would choose, if neither the user nor a check has chosen any yet.
Project projectToCompare(const Document& document) {
    Project project = document.project();
    if (!project.isFusionChosen && project.fusion.rules.empty()) {
        project.fusion.rules = allFusionRules();
        project.fusion.rescales = true;
    }
    return project;
}

/// At once if the document is loaded.
void whenLoaded(Document& document, const std::function<void()>& act) {
    if (document.isLoaded())
        act();
    else
        QObject::connect(&document, &Document::analysisChanged, &document, act, Qt::SingleShotConnection);
}

} // namespace

Workspace::Workspace() : m_layouts(std::make_shared<LayoutService>(helperProgram("halfscope-layout"))) {
    m_tabs->setAccessibleName("Open models");
    m_tabs->setDocumentMode(true);
    m_tabs->setTabsClosable(true);
    m_tabs->setMovable(true);
    m_tabs->setTabBarAutoHide(true);
    m_stack->addWidget(m_welcome);
    m_stack->addWidget(m_tabs);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_notices);
    layout->addWidget(m_stack, 1);

    m_welcome->setRecentFiles(recentFiles());
    connect(m_welcome, &WelcomePage::sampleRequested, this, &Workspace::openSample);
    connect(m_welcome, &WelcomePage::openRequested, this, [this](const QString& path) { open({path}); });
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, [this](int index) { close(*m_tabs->widget(index)); });
    connect(m_tabs, &QTabWidget::currentChanged, this, [this](int index) {
        m_stack->setCurrentIndex(index < 0 ? 0 : 1);
        emit currentChanged();
    });
}

QString Workspace::currentTitle() const {
    return titleOfTab(currentTab());
}

bool Workspace::isSettled() const {
    return std::ranges::all_of(tabsOf<Page>(), &Page::isSettled) &&
           std::ranges::all_of(tabsOf<ComparePage>(), &ComparePage::isSettled);
}

QStringList Workspace::recentFiles() {
    return QSettings().value("recentFiles").toStringList();
}

void Workspace::remember(const fs::path& path) {
    QStringList paths = recentFiles();
    paths.removeAll(pathToQt(path));
    paths.prepend(pathToQt(path));
    QSettings().setValue("recentFiles", paths.mid(0, mostRecentFiles));
    m_welcome->setRecentFiles(recentFiles());
}

void Workspace::report(const QString& message) {
    m_notices->post(NoticeStack::Topic::LastAttempt, NoticeStack::Tone::Error, message);
    emit failed(message);
}

void Workspace::open(const QStringList& paths) {
    m_notices->clear(NoticeStack::Topic::LastAttempt);
    if (current())
        emit current() -> document().attemptStarted();
    // Models come first, so that a profile dropped along with one finds it.
    std::vector<std::pair<FileKind, fs::path>> files;
    for (const QString& path : paths)
        files.emplace_back(kindOf(toPath(path)), absolutePath(toPath(QDir::cleanPath(path))));
    std::ranges::stable_sort(files, {}, [](const auto& file) { return file.first; });
    for (const auto& [kind, path] : files) {
        if (kind == FileKind::ModelFolder)
            openFolder(path);
        else if (kind == FileKind::Model || kind == FileKind::Project)
            openOne(kind, path);
        else
            attach(kind, path);
    }
}

void Workspace::attach(FileKind kind, const fs::path& path) {
    DocumentPage* page = current();
    const bool isInput = kind == FileKind::Samples || kind == FileKind::Media;
    if (!page) {
        if (isInput && currentPage())
            currentPage()->addInput(kind, path);
        else
            report("Open a model first. " + pathToQt(path.filename()) + " is not one, but can be used with one.");
        return;
    }
    if (kind == FileKind::Profile) {
        addProfile(page->document(), path);
        return;
    }
    whenLoaded(page->document(), [page, kind, path] {
        switch (kind) {
        case FileKind::Rules: importBlockList(page->document(), path); break;
        case FileKind::Pins: importPins(page->document(), path); break;
        case FileKind::Measurement: importMeasurement(page->document(), path); break;
        default: page->addInput(kind, path);
        }
    });
}

void Workspace::openFolder(const fs::path& folder) {
    const std::vector<fs::path> models = modelsIn(folder);
    const std::vector<PipelinePage*> open = tabsOf<PipelinePage>();
    const auto same =
        std::ranges::find_if(open, [&](PipelinePage* page) { return isSameFile(page->pipeline().folder(), folder); });
    if (models.empty()) {
        report(pathToQt(folder) + " holds no .onnx file.");
    } else if (models.size() == 1) {
        openOne(FileKind::Model, models.front());
    } else if (same != open.end()) {
        m_tabs->setCurrentWidget(*same);
    } else {
        auto* page = new PipelinePage(folder);
        connect(page, &PipelinePage::memberRequested, this,
                [this, page](std::size_t index) { openMember(*page, index); });
        connect(&page->pipeline(), &PipelineDocument::failed, this, &Workspace::failed);
        addTab(page, folder);
        remember(folder);
    }
}

void Workspace::openMember(PipelinePage& page, std::size_t index) {
    const PipelineDocument::Row& row = page.pipeline().rows()[index];
    for (DocumentPage* open : pages()) {
        if (&open->document() == row.document) {
            m_tabs->setCurrentWidget(open);
            return;
        }
    }
    page.pipeline().link(index, addPage(row.project, {})->document());
}

void Workspace::compareWithExport(DocumentPage& page) {
    auto* comparison = new ComparePage(projectToCompare(page.document()), m_layouts);
    connect(&page.document(), &Document::projectChanged, comparison,
            [comparison, &document = page.document()] { comparison->setProject(projectToCompare(document)); });
    addTab(comparison, page.document().project().model);
}

void Workspace::compare(const fs::path& left, const fs::path& right, const InputChoice& inputs) {
    addTab(new ComparePage(left, right, m_layouts, inputs), right);
}

void Workspace::openOne(FileKind kind, const fs::path& path) {
    for (DocumentPage* page : pages()) {
        if (isSameFile(path,
                       kind == FileKind::Project ? page->document().projectPath() : page->document().project().model)) {
            m_tabs->setCurrentWidget(page);
            if (page->document().loader().mayBeOutOfDate())
                page->reload();
            return;
        }
    }
    if (kind == FileKind::Model)
        addPage({.model = path}, {});
    else if (const Result<Project> project = loadProject(path))
        addPage(*project, path);
    else
        report(sentence(project.error().message));
}

void Workspace::openSample() {
    const Result<fs::path> path = sampleModelPath();
    if (!path) {
        report(sentence(path.error().message));
        return;
    }
    for (DocumentPage* page : pages()) {
        if (isSameFile(*path, page->document().project().model)) {
            m_tabs->setCurrentWidget(page);
            return;
        }
    }
    // On a smaller picture, starting each kernel would take longer than its work, and half precision would gain
    // nothing.
    const InputChoice inputs{.random = {.dims = {{"height", 192}, {"width", 192}}}};
    Document& document = addPage({.model = *path, .inputs = inputs}, {})->document();
    whenLoaded(document, [&document] { startProfile(document); });
    // Nobody should be asked to save that.
    connect(&document.undoStack(), &QUndoStack::indexChanged, &document.undoStack(), &QUndoStack::clear,
            static_cast<Qt::ConnectionType>(Qt::QueuedConnection | Qt::SingleShotConnection));
}

void Workspace::offerRecovery() {
    for (const fs::path& path : Autosave::orphans()) {
        const Result<Project> project = loadProject(path);
        const auto discard = [path] {
            std::error_code ignored;
            fs::remove(path, ignored);
        };
        const auto restore = [this, project, discard] {
            Document& document = addPage(*project, {})->document();
            whenLoaded(document, [&document, discard] {
                document.markModified();
                discard();
            });
        };
        if (project)
            m_notices->post(NoticeStack::Topic::Model, NoticeStack::Tone::Warning,
                            "Halfscope ended with unsaved work on " + pathToQt(project->model) + '.',
                            {{"Restore", restore}, {"Discard", discard}});
    }
}

DocumentPage* Workspace::addPage(const Project& project, const fs::path& projectPath) {
    auto* page = new DocumentPage(project, projectPath, m_layouts);
    Document* document = &page->document();
    connect(page, &Page::titleChanged, this, [this, page] {
        m_tabs->setTabText(m_tabs->indexOf(page),
                           withoutMnemonics(page->title()) + (page->document().isModified() ? "*" : ""));
        emit currentChanged();
    });
    whenLoaded(*document, [this, opened = projectPath.empty() ? project.model : projectPath] { remember(opened); });
    connect(page, &DocumentPage::compareRequested, this, [this, page] { compareWithExport(*page); });
    connect(document, &Document::failed, this, &Workspace::failed);
    connect(document, &Document::loadFailed, this, [this, page](const QString& message) {
        report(message);
        if (!page->document().isLoaded())
            removeTab(page);
    });
    emit pageAdded(page);
    addTab(page, project.model);
    return page;
}

void Workspace::addTab(QWidget* tab, const fs::path& path) {
    m_tabs->setCurrentIndex(m_tabs->addTab(tab, withoutMnemonics(titleOfTab(tab))));
    m_tabs->setTabToolTip(m_tabs->currentIndex(), plainToolTip(pathToQt(path)));
}

void Workspace::removeTab(QWidget* tab) {
    m_tabs->removeTab(m_tabs->indexOf(tab));
    tab->deleteLater();
}

bool Workspace::save(DocumentPage& page, bool asksForName) {
    Document& document = page.document();
    fs::path path = document.projectPath();
    if (asksForName || path.empty()) {
        const QString suggestion = path.empty() ? suggestedPath(document, Project::extension) : pathToQt(path);
        path = askWhereToSave(this, "Save Project", suggestion, {"Halfscope projects (*.halfscope)"}).path;
    }
    if (path.empty())
        return false;
    const Result<> saved = saveDocument(document, path);
    if (saved)
        remember(path);
    else
        emit document.failed(sentence(saved.error().message));
    return saved.has_value();
}

bool Workspace::mayClose(QWidget& tab) {
    m_tabs->setCurrentWidget(&tab);
    if (Page* page = currentPage(); page && page->isWorking() &&
                                    !confirm(this, "Close", "Work on " + page->title() + " is still running. Stop it?"))
        return false;
    if (auto* folder = qobject_cast<PipelinePage*>(&tab); folder && folder->pipeline().hasWork())
        return confirm(this, "Close", "The inputs and plans of " + folder->title() + " are not saved. Close it?");
    DocumentPage* page = current();
    if (!page || !page->document().isLoaded() || !page->document().isModified())
        return true;
    const std::optional<bool> saves = askToSave(this, page->title());
    return saves && (!*saves || save(*page, false));
}

bool Workspace::close(QWidget& tab) {
    const bool closes = mayClose(tab);
    if (closes)
        removeTab(&tab);
    return closes;
}

bool Workspace::closeAll() {
    // A page that fails to load goes away by itself, even while a question is open.
    const std::vector<QWidget*> open = tabsOf<QWidget>();
    const std::vector<QPointer<QWidget>> asked(open.begin(), open.end());
    if (!std::ranges::all_of(asked, [this](QWidget* tab) { return !tab || mayClose(*tab); }))
        return false;
    std::ranges::for_each(tabsOf<QWidget>(), [this](QWidget* tab) { removeTab(tab); });
    return true;
}

} // namespace halfscope::ui
