#include "app/window/options.h"
#include "core/base/long_paths.h"
#include "core/base/paths.h"
#include "core/model/model_file.h"
#include "ui/graph/save_picture.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QFile>
#include <QFileOpenEvent>

#include <iostream>

namespace halfscope::ui {
namespace {

bool hasDisplay() {
#ifdef Q_OS_LINUX
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                               [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
#else
    return true;
#endif
}

void drawOffscreen() {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // That platform warns of each window whose size is limited, which says nothing to a user.
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
        if (!message.contains("propagateSizeHints"))
            std::cerr << message.toStdString() << '\n';
    });
}

/// A Linux package brings its own fontconfig, and beside it the settings that find a font on any system.
void usePackagedFonts() {
    const QString settings = QCoreApplication::applicationDirPath() + "/fonts.conf";
    if (qEnvironmentVariableIsEmpty("FONTCONFIG_FILE") && QFile::exists(settings))
        qputenv("FONTCONFIG_FILE", QFile::encodeName(settings));
}

/// macOS hands over files that are double-clicked or dropped on the icon as events, not as arguments.
class FileOpener final : public QObject {
public:
    explicit FileOpener(Workspace& workspace) : m_workspace(workspace) {
        QCoreApplication::instance()->installEventFilter(this);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::FileOpen)
            return false;
        m_workspace.open({static_cast<QFileOpenEvent*>(event)->file()});
        return true;
    }

private:
    Workspace& m_workspace;
};

void reveal(Document& document, const std::string& name) {
    const ScopeTree& scopes = document.plan().subject->scopes;
    const Outline& outline = *document.analysis().outline;
    const ScopeId scope = scopes.find(name);
    const auto ids = outline.items.ids();
    const auto group = std::ranges::find_if(
        ids, [&](ItemId item) { return scope != none<ScopeId> && outline.items[item].scope == scope; });
    const bool isNode = scope == none<ScopeId> || document.model().nodeById.contains(name);
    if (!isNode && group != ids.end())
        document.selection().selectItems({*group}, Selection::Reveal::Yes);
    else if (const auto nodes = matchRule(document.model(), scopes, {isNode ? RuleKind::Node : RuleKind::Scope, name}))
        document.selection().selectNodes(*nodes);
    else
        emit document.failed(sentence(nodes.error().message));
}

void openAsAsked(MainWindow& window, const WindowOptions& options) {
    Workspace& workspace = window.workspace();
    if (options.opensSample)
        workspace.openSample();
    const bool isAboutOneModel = !options.profile.empty() || !options.reveal.empty() || !options.color.empty();
    QStringList paths;
    for (const std::string& path : options.paths) {
        if (isAboutOneModel && kindOf(path) == FileKind::ModelFolder && !modelsIn(path).empty())
            std::ranges::transform(modelsIn(path), std::back_inserter(paths), pathToQt);
        else
            paths << toQt(path);
    }
    workspace.open(paths);
    const std::map<std::string, ColorMode> modes{{"risk", ColorMode::Risk},
                                                 {"placement", ColorMode::Placement},
                                                 {"precision", ColorMode::Precision},
                                                 {"op", ColorMode::Op}};
    if (!options.color.empty())
        for (DocumentPage* page : workspace.pages())
            page->view().setColorMode(modes.at(options.color));
    if (!workspace.current())
        return;
    Document* document = &workspace.current()->document();
    if (!options.profile.empty())
        document->useProfile(absolutePath(options.profile));
    if (!options.reveal.empty())
        QObject::connect(
            document, &Document::analysisChanged, document,
            [document, name = options.reveal] { reveal(*document, name); }, Qt::SingleShotConnection);
}

int takeSnapshot(MainWindow& window, const WindowOptions& options) {
    Workspace& workspace = window.workspace();
    QString failure;
    const QObject listener;
    QObject::connect(&workspace, &Workspace::failed, &listener, [&](const QString& message) { failure = message; });
    openAsAsked(window, options);
    window.show();
    const auto isBusy = [&] {
        return !workspace.isSettled() || (workspace.current() && workspace.current()->isWorking());
    };
    while (failure.isEmpty() && isBusy())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QCoreApplication::processEvents();

    Result<> saved = failure.isEmpty() ? Result<>() : fail("{}", failure.toStdString());
    if (saved && workspace.current())
        saved = workspace.current()->document().model().file->refuseAsOutput(options.snapshot);
    saved = saved.and_then([&] { return savePng(window.grab().toImage(), options.snapshot); });
    if (!saved)
        std::cerr << "error: " << saved.error().message << '\n';
    return saved ? 0 : 1;
}

int run(const WindowOptions& options, char** values) {
    const bool takesSnapshot = !options.snapshot.empty();
    if (!hasDisplay() && !takesSnapshot) {
        std::cerr << "error: there is no display. Use halfscope-cli, or --snapshot to save a picture of the window.\n";
        return 1;
    }
    if (!hasDisplay())
        drawOffscreen();
    int count = 1; // Qt must not see our flags.
    const QApplication application(count, values);
    usePackagedFonts();
    QApplication::setOrganizationName("Halfscope");
    QApplication::setApplicationName("Halfscope");
    QApplication::setApplicationVersion(HALFSCOPE_VERSION);

    MainWindow window;
    if (takesSnapshot)
        window.resize(1440, 900);
    else
        window.restoreLayout();
    if (options.size)
        window.resize(options.size->first, options.size->second);
    if (takesSnapshot)
        std::_Exit(takeSnapshot(window, options)); // Nothing is unsaved, and freeing a large model takes a while.
    FileOpener opener(window.workspace());
    openAsAsked(window, options);
    window.show();
    window.workspace().offerRecovery();
    removeOldProfiles();
    return QApplication::exec();
}

} // namespace
} // namespace halfscope::ui

int main(int count, char** values) try {
    halfscope::allowLongPaths();
    const auto parsed = halfscope::parseWindowOptions(count, values);
    const auto* options = std::get_if<halfscope::WindowOptions>(&parsed);
    return options ? halfscope::ui::run(*options, values) : std::get<int>(parsed);
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
