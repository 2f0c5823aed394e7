#include "ui/shell/main_window.h"

#include "core/base/text.h"
#include "ui/panels/block_list_panel.h"
#include "ui/panels/export_panel.h"
#include "ui/panels/inspector_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/search_panel.h"
#include "ui/shell/file_commands.h"

#include "ui/panels/fusions_panel.h"
#include "ui/panels/placement_panel.h"
#include "ui/panels/ranges_panel.h"
#include "ui/panels/verify_panel.h"
#include <QCloseEvent>
#include <QDockWidget>
#include <QMenu>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QStyle>
#include <QTabBar>

namespace halfscope::ui {
namespace {

constexpr int statusMilliseconds = 8000;
/// A saved layout that lacks some of the docks would scatter those.
constexpr int layoutVersion = 1;

QStringList localFiles(const QMimeData& data) {
    QStringList paths;
    for (const QUrl& url : data.urls())
        if (url.isLocalFile())
            paths << url.toLocalFile();
    return paths;
}

void bringUp(QDockWidget* dock) {
    dock->show();
    dock->raise();
}

} // namespace

MainWindow::MainWindow() : m_workspace(new Workspace), m_menus(new Menus(*this, *m_workspace)) {
    // Jobs wait on disks and child processes, so a long export must not take the only thread from the layout.
    QThreadPool::globalInstance()->setMaxThreadCount(std::max(8, QThread::idealThreadCount()));
    setWindowIcon(QIcon(":/icons/halfscope.svg"));
    setAcceptDrops(true);
    setCentralWidget(m_workspace);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
    m_totals->setAccessibleName("Totals");
    m_totals->setContentsMargins(0, 0, 8, 0);
    statusBar()->addPermanentWidget(m_totals);
    addPanels();

    connect(m_workspace, &Workspace::currentChanged, this, &MainWindow::followCurrent);
    connect(m_workspace, &Workspace::pageAdded, this, [this](DocumentPage* page) {
        connect(&page->document(), &Document::analysisChanged, this, &MainWindow::showTotals);
        connect(&page->document(), &Document::projectChanged, this, &MainWindow::showTotals);
        connect(page, &DocumentPage::statusChanged, this,
                [this](const QString& text) { statusBar()->showMessage(text, statusMilliseconds); });
    });
    followCurrent();
}

MainWindow::~MainWindow() {
    // The documents go first, while all that listens to them is still whole.
    disconnect(m_workspace, &Workspace::currentChanged, nullptr, nullptr);
    for (Panel* panel : m_panels)
        panel->setDocument(nullptr);
    delete m_menus;
    delete m_workspace;
}

void MainWindow::addSteps() {
    auto* profile = new ProfilePanel;
    auto* verifier = new VerifyPanel;
    auto* exporter = new ExportPanel;
    QDockWidget* profileDock = addDock(profile, "1 Profile", QKeySequence("Ctrl+1"), Qt::LeftDockWidgetArea);
    QDockWidget* blockDock = addDock(new BlockListPanel, "2 Block", QKeySequence("Ctrl+2"), Qt::LeftDockWidgetArea);
    QDockWidget* verifyDock = addDock(verifier, "3 Verify", QKeySequence("Ctrl+3"), Qt::LeftDockWidgetArea);
    QDockWidget* exportDock = addDock(exporter, "4 Export", QKeySequence("Ctrl+4"), Qt::LeftDockWidgetArea);
    for (QDockWidget* dock : {blockDock, verifyDock, exportDock})
        tabifyDockWidget(profileDock, dock);
    profileDock->raise();
    // Any narrower, and the tabs would cut the steps' names short.
    int tabsWidth = 0;
    for (const QDockWidget* dock : {profileDock, blockDock, verifyDock, exportDock})
        tabsWidth += fontMetrics().horizontalAdvance(dock->windowTitle() + " ") +
                     style()->pixelMetric(QStyle::PM_TabBarTabHSpace);
    profile->setMinimumWidth(tabsWidth);
    resizeDocks({profileDock}, {std::max(tabsWidth, 310)}, Qt::Horizontal);

    connect(m_menus, &Menus::profileRequested, this, [profile, profileDock] {
        bringUp(profileDock);
        profile->run();
    });
    connect(m_menus, &Menus::exportRequested, this, [exporter, exportDock] {
        bringUp(exportDock);
        exporter->focusPath();
    });
    connect(m_workspace, &Workspace::samplesDropped, this, [profile, profileDock](const QStringList& paths) {
        bringUp(profileDock);
        profile->addInputs(paths);
    });
    connect(profile, &ProfilePanel::loadRequested, this, [this] { loadProfileFrom(*m_workspace->current()); });
    connect(profile, &ProfilePanel::saveRequested, this, [this] { saveProfileAs(*m_workspace->current()); });
    connect(verifier, &VerifyPanel::colouringRequested, this, [this] { m_menus->setColorMode(ColorMode::Error); });
    connect(exporter, &ExportPanel::scriptRequested, this, [this] { exportScriptAs(*m_workspace->current()); });
    connect(exporter, &ExportPanel::verificationStarted, this, [verifyDock] { bringUp(verifyDock); });
}

/// Wide panels below the graph. They take its room, so one at most is open, by its button in the status bar.
void MainWindow::addDrawers() {
    auto drawers = std::make_shared<std::vector<QDockWidget*>>();
    const auto addDrawer = [&](Panel* panel, const char* keys) {
        QDockWidget* dock = drawers->emplace_back(
            addDock(panel, panel->accessibleName(), QKeySequence(keys), Qt::BottomDockWidgetArea));
        if (drawers->size() > 1) // Side by side, even for a moment, they would widen the window.
            tabifyDockWidget(drawers->front(), dock);
        auto* button = new QToolButton;
        button->setText(panel->accessibleName());
        button->setAccessibleName("Show " + panel->accessibleName());
        button->setCheckable(true);
        statusBar()->insertPermanentWidget(static_cast<int>(drawers->size()) - 1, button);
        connect(button, &QToolButton::clicked, dock, &QWidget::setVisible);
        connect(dock->toggleViewAction(), &QAction::toggled, this, [this, drawers, dock, button](bool isShown) {
            button->setChecked(isShown);
            for (QDockWidget* other : *drawers)
                if (isShown && other != dock && dockWidgetArea(other) == dockWidgetArea(dock) && !other->isFloating() &&
                    !dock->isFloating())
                    other->hide();
            if (isShown)
                resizeDocks({dock}, {std::max(dock->height(), height() * 3 / 8)}, Qt::Vertical);
        });
        return button;
    };
    auto* ranges = new RangesPanel;
    auto* placement = new PlacementPanel;
    addDrawer(ranges, "Ctrl+5");
    m_placementButton = addDrawer(placement, "Ctrl+6");
    auto* fusions = new FusionsPanel;
    addDrawer(fusions, "Ctrl+7");
    std::ranges::for_each(*drawers, &QWidget::hide);
    connect(fusions, &FusionsPanel::verificationStarted, this, [this] { bringUp(findChild<QDockWidget*>("Verify")); });

    connect(ranges, &RangesPanel::exportRequested, this, [this] { exportRangesAs(*m_workspace->current()); });
    connect(placement, &PlacementPanel::importPinsRequested, this, [this] { importPinsFrom(*m_workspace->current()); });
    connect(placement, &PlacementPanel::importMeasurementRequested, this,
            [this] { importMeasurementFrom(*m_workspace->current()); });
    connect(placement, &PlacementPanel::exportPinsRequested, this,
            [this](bool includesAutomatic) { exportPinsAs(*m_workspace->current(), includesAutomatic); });
}

void MainWindow::addPanels() {
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    addSteps();
    addDrawers();

    auto* search = new SearchPanel;
    QDockWidget* outlineDock =
        addDock(new OutlinePanel, "Outline", QKeySequence("Ctrl+Shift+L"), Qt::RightDockWidgetArea);
    QDockWidget* inspectorDock =
        addDock(new InspectorPanel, "Inspector", QKeySequence("Ctrl+I"), Qt::RightDockWidgetArea);
    QDockWidget* searchDock = addDock(search, "Search", {}, Qt::RightDockWidgetArea);
    tabifyDockWidget(outlineDock, searchDock);
    outlineDock->raise();
    resizeDocks({inspectorDock}, {320}, Qt::Horizontal);
    resizeDocks({outlineDock, inspectorDock}, {1000, 1700}, Qt::Vertical);
    connect(m_menus, &Menus::findRequested, this, [search, searchDock] {
        bringUp(searchDock);
        search->focusQuery();
    });
    addPanelCommands(inspectorDock);
}

void MainWindow::addPanelCommands(QDockWidget* inspectorDock) {
    m_menus->panelMenu().addSeparator();
    // Locked docks have no title bars, which would only repeat their tabs.
    const auto setMovable = [this, inspectorDock](bool isMovable) {
        for (QDockWidget* dock : findChildren<QDockWidget*>()) {
            const std::unique_ptr<QWidget> oldBar(dock->titleBarWidget());
            dock->setTitleBarWidget(isMovable || dock == inspectorDock || dock->isFloating() ? nullptr : new QWidget);
        }
    };
    setMovable(false);
    m_menus->panelMenu().addAction("&Move and Close Panels", this, setMovable)->setCheckable(true);
    m_menus->panelMenu().addAction("&Reset Layout", this, [this, state = saveState()] { restoreState(state); });
}

QDockWidget* MainWindow::addDock(Panel* panel, const QString& title, const QKeySequence& keys,
                                 Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(panel->accessibleName());
    dock->setWidget(panel);
    addDockWidget(area, dock);
    m_panels.push_back(panel);
    connect(dock, &QDockWidget::visibilityChanged, panel, &Panel::setInSight);
    m_menus->panelMenu().addAction(panel->accessibleName(), keys, this, [dock, panel] {
        bringUp(dock);
        panel->takeFocus();
    });
    return dock;
}

void MainWindow::restoreLayout() {
    const QSettings settings;
    restoreGeometry(settings.value("geometry").toByteArray());
    restoreState(settings.value("docks").toByteArray(), layoutVersion);
    for (QDockWidget* dock : findChildren<QDockWidget*>())
        if (dock->isFloating())
            dock->setTitleBarWidget(nullptr);
}

void MainWindow::followCurrent() {
    DocumentPage* page = m_workspace->current();
    for (Panel* panel : m_panels)
        panel->setDocument(page ? &page->document() : nullptr);
    showTotals();
}

void MainWindow::showTotals() {
    DocumentPage* page = m_workspace->current();
    setWindowTitle(page ? page->title().replace("[*]", "[*][*]") + "[*] – Halfscope" : "Halfscope[*]");
    setWindowModified(page && page->document().isModified());
    if (!page || !page->document().isLoaded()) {
        m_totals->clear();
        m_placementButton->setText("Placement");
        return;
    }
    const PlanTotals& totals = page->document().analysis().exportedPlan()->totals;
    const std::size_t copies = page->document().analysis().placement->copies.size();
    m_placementButton->setText(
        copies == 0 ? "Placement"
                    : toQt(formatted("Placement: {} {}", formatCount(copies), copies == 1 ? "copy" : "copies")));
    const std::optional<Profile>& run = page->document().analysis().ranges->run;
    const std::string source =
        run ? countOf(run->samples, run->hasRandomInputs ? "random sample" : "sample") : "Not profiled";
    m_totals->setText(toQt(formatted("{}   ·   {} blocked   ·   {} added   ·   {} after export", source,
                                     countOf(totals.blockedNodes, "node"), countOf(totals.addedCasts, "Cast"),
                                     formatBytes(totals.weightBytes))));
}

void MainWindow::showEvent(QShowEvent* event) {
    // Qt keeps the tab bars that it used while docks were being arranged, and would show them in their old places.
    QMainWindow::showEvent(event);
    const QList<QDockWidget*> docks = findChildren<QDockWidget*>();
    for (QTabBar* bar : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
        const auto isBelowBar = [bar](const QDockWidget* dock) { return dock->isVisible() && dock->x() == bar->x(); };
        if (std::ranges::none_of(docks, isBelowBar))
            bar->hide();
    }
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
    // Later, since opening a folder asks a question, and the drag's source waits for this to return.
    QTimer::singleShot(0, this, [this, paths = localFiles(*event->mimeData())] { m_workspace->open(paths); });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_workspace->closeAll());
    if (!event->isAccepted())
        return;
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue("docks", saveState(layoutVersion));
}

} // namespace halfscope::ui
