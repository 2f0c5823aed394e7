#include "ui/shell/workspace.h"
#include "ui/document/imports.h"

#include "core/base/file.h"
#include "ui/widgets/dialogs.h"

#include <QPointer>
#include <QSettings>

namespace halfscope::ui {
namespace {

namespace fs = std::filesystem;

constexpr qsizetype mostRecentFiles = 8;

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
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, [this](int index) { close(*pages()[index]); });
    connect(m_tabs, &QTabWidget::currentChanged, this, [this](int index) {
        m_stack->setCurrentIndex(index < 0 ? 0 : 1);
        emit currentChanged();
    });
}

DocumentPage* Workspace::current() const {
    return qobject_cast<DocumentPage*>(m_tabs->currentWidget());
}

std::vector<DocumentPage*> Workspace::pages() const {
    std::vector<DocumentPage*> pages;
    pages.reserve(m_tabs->count());
    for (int index = 0; index < m_tabs->count(); ++index)
        pages.push_back(qobject_cast<DocumentPage*>(m_tabs->widget(index)));
    return pages;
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
    m_notices->post(NoticeStack::Tone::Error, message);
    emit failed(message);
}

void Workspace::open(const QStringList& paths, Folders folders) {
    // Models come first, so that a profile dropped along with one finds it.
    std::vector<std::pair<FileKind, fs::path>> files;
    for (const QString& path : paths)
        files.emplace_back(kindOf(toPath(path)), fs::absolute(toPath(path)));
    std::ranges::stable_sort(files, {}, [](const auto& file) { return file.first; });
    for (const auto& [kind, path] : files) {
        if (kind == FileKind::ModelFolder) {
            openFolder(path, folders);
        } else if (kind == FileKind::Model || kind == FileKind::Project) {
            openOne(kind, path);
        } else if (!current()) {
            report("Open a model first. " + pathToQt(path.filename()) + " is not one, but can be used with one.");
        } else if (kind == FileKind::Profile) {
            current()->document().loader().loadProfile(path);
        } else if (Document* document = &current()->document(); document->isLoaded()) {
            attach(*document, kind, path);
        } else {
            connect(
                document, &Document::analysisChanged, this,
                [this, document, kind, path] { attach(*document, kind, path); }, Qt::SingleShotConnection);
        }
    }
}

void Workspace::attach(Document& document, FileKind kind, const fs::path& path) {
    switch (kind) {
    case FileKind::Rules: importBlockList(document, path); break;
    case FileKind::Pins: importPins(document, path); break;
    case FileKind::Measurement: importMeasurement(document, path); break;
    default:
        for (DocumentPage* page : pages())
            if (&page->document() == &document)
                m_tabs->setCurrentWidget(page);
        emit samplesDropped({pathToQt(path)});
    }
}

void Workspace::openFolder(const fs::path& folder, Folders folders) {
    const std::vector<fs::path> models = modelsIn(folder);
    if (models.empty())
        report(pathToQt(folder) + " holds no .onnx file.");
    for (const fs::path& model :
         models.size() > 1 && folders == Folders::Ask ? chooseModels(this, folder, models) : models)
        openOne(FileKind::Model, model);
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
    if (const Result<fs::path> path = sampleModelPath())
        openOne(FileKind::Model, *path);
    else
        report(sentence(path.error().message));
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
            connect(
                &document, &Document::analysisChanged, this,
                [&document, discard] {
                    document.markModified();
                    discard();
                },
                Qt::SingleShotConnection);
        };
        if (project)
            m_notices->post(NoticeStack::Tone::Warning,
                            "Halfscope ended with unsaved work on " + pathToQt(project->model) + '.',
                            {{"Restore", restore}, {"Discard", discard}});
    }
}

DocumentPage* Workspace::addPage(const Project& project, const fs::path& projectPath) {
    auto* page = new DocumentPage(m_layouts);
    Document* document = &page->document();
    document->open(project, projectPath);
    connect(document, &Document::projectChanged, this, [this, page] {
        m_tabs->setTabText(m_tabs->indexOf(page),
                           withoutMnemonics(page->title()) + (page->document().isModified() ? "*" : ""));
    });
    connect(
        document, &Document::analysisChanged, this,
        [this, opened = projectPath.empty() ? project.model : projectPath] { remember(opened); },
        Qt::SingleShotConnection);
    connect(document, &Document::failed, this, &Workspace::failed);
    connect(document, &Document::loadFailed, this, [this, page](const QString& message) {
        report(message);
        if (!page->document().isLoaded())
            removePage(page);
    });
    emit pageAdded(page);
    m_tabs->setCurrentIndex(m_tabs->addTab(page, withoutMnemonics(page->title())));
    m_tabs->setTabToolTip(m_tabs->currentIndex(), plainToolTip(pathToQt(project.model)));
    return page;
}

void Workspace::removePage(DocumentPage* page) {
    m_tabs->removeTab(m_tabs->indexOf(page));
    page->deleteLater();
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

bool Workspace::mayClose(DocumentPage& page) {
    Document& document = page.document();
    m_tabs->setCurrentWidget(&page);
    if ((document.profileRun().progress() || document.exportRun().progress() || document.checkRun().progress() ||
         page.isWriting()) &&
        !confirm(this, "Close", "Work on " + page.title() + " is still running. Stop it?"))
        return false;
    if (!document.isLoaded() || !document.isModified())
        return true;
    const std::optional<bool> saves = askToSave(this, page.title());
    return saves && (!*saves || save(page, false));
}

bool Workspace::close(DocumentPage& page) {
    const bool closes = mayClose(page);
    if (closes)
        removePage(&page);
    return closes;
}

bool Workspace::closeAll() {
    // A page that fails to load goes away by itself, even while a question is open.
    const std::vector<DocumentPage*> open = pages();
    const std::vector<QPointer<DocumentPage>> asked(open.begin(), open.end());
    if (!std::ranges::all_of(asked, [this](DocumentPage* page) { return !page || mayClose(*page); }))
        return false;
    std::ranges::for_each(pages(), [this](DocumentPage* page) { removePage(page); });
    return true;
}

} // namespace halfscope::ui
