#include "ui/shell/main_window.h"

#include <QCloseEvent>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

namespace halfscope::ui {
namespace {

QStringList localFiles(const QMimeData& data) {
    QStringList paths;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile())
            paths << url.toLocalFile();
    return paths;
}

} // namespace

MainWindow::MainWindow() {
    // Jobs wait on disks and child processes, so a long export must not take the only thread from the layout.
    QThreadPool::globalInstance()->setMaxThreadCount(std::max(8, QThread::idealThreadCount()));
    applyTheme(static_cast<ThemeChoice>(QSettings().value(Menus::themeSetting).toInt()));
    m_workspace = new Workspace;
    m_menus = new Menus(*this, *m_workspace);
    setWindowIcon(QIcon(":/icons/halfscope.svg"));
    setAcceptDrops(true);
    setCentralWidget(m_workspace);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() * 0.95));
    connect(m_workspace, &Workspace::currentChanged, this, &MainWindow::showTitle);
    showTitle();
}

MainWindow::~MainWindow() {
    // The documents go first, while all that listens to them is still whole.
    disconnect(m_workspace, &Workspace::currentChanged, nullptr, nullptr);
    delete m_menus;
    delete m_workspace;
}

void MainWindow::restoreLayout() {
    restoreGeometry(QSettings().value("geometry").toByteArray());
}

void MainWindow::showTitle() {
    QString title = m_workspace->currentTitle();
    setWindowTitle(title.isEmpty() ? "Halfscope[*]" : title.replace("[*]", "[*][*]") + "[*] – Halfscope");
    setWindowModified(m_workspace->current() && m_workspace->current()->document().isModified());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    // Only ever a copy: to accept a move would let the source delete the file.
    if (!localFiles(*event->mimeData()).empty() && event->possibleActions().testFlag(Qt::CopyAction)) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    // Later, since the drag's source waits for this to return.
    QTimer::singleShot(0, this, [this, paths = localFiles(*event->mimeData())] { m_workspace->open(paths); });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_workspace->closeAll());
    if (event->isAccepted())
        QSettings().setValue("geometry", saveGeometry());
}

} // namespace halfscope::ui
