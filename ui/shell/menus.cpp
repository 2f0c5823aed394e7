#include "ui/shell/menus.h"

#include "ui/document/block_commands.h"
#include "ui/findings/findings_list.h"
#include "ui/shell/file_commands.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QStyleHints>

namespace halfscope::ui {
namespace {

constexpr double zoomStep = 1.25;

bool hasSelection(DocumentPage& page) {
    return !page.document().selection().current().items.empty();
}

bool hasOneNode(DocumentPage& page) {
    return page.document().selection().onlyNode() != none<NodeId>;
}

bool hasGroup(DocumentPage& page) {
    return hasSelection(page) &&
           page.document().analysis().outline->items[page.document().selection().current().items.front()].isGroup();
}

bool hasSeveralNodes(DocumentPage& page) {
    const Selected& selected = page.document().selection().current();
    return selected.nodes.size() > 1 || selected.items.size() > 1;
}

bool hasProfile(DocumentPage& page) {
    return page.document().analysis().ranges->run.has_value();
}

QString recentFolder() {
    return QFileInfo(Workspace::recentFiles().value(0)).path();
}

const Node& selectedNode(DocumentPage& page) {
    return page.document().model().nodes[page.document().selection().onlyNode()];
}

} // namespace

Menus::Menus(QMainWindow& window, Workspace& workspace)
    : QObject(&window), m_window(window), m_workspace(workspace), m_contextMenu(new QMenu(&window)) {
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addGoMenu();
    addRunMenu();
    addHelpMenu();
    connect(&workspace, &Workspace::pageAdded, this, &Menus::adopt);
    connect(&workspace, &Workspace::currentChanged, this, &Menus::applySettings);
    refresh();
}

QAction* Menus::add(QMenu& menu, const QString& text, const QKeySequence& keys, const PageCommand& command,
                    const Condition& condition) {
    QAction* action = menu.addAction(text, keys, this, [this, command] { command(*m_workspace.current()); });
    m_conditions.emplace_back(action, [this, condition] {
        DocumentPage* page = m_workspace.current();
        return page && page->document().isLoaded() && (!condition || condition(*page));
    });
    return action;
}

void Menus::addForPage(QMenu& menu, const QString& text, const QKeySequence& keys,
                       const std::function<void(Page&)>& command) {
    QAction* action = menu.addAction(text, keys, this, [this, command] { command(*m_workspace.currentPage()); });
    m_conditions.emplace_back(action, [this] {
        return m_workspace.current() ? m_workspace.current()->document().isLoaded()
                                     : m_workspace.currentPage() != nullptr;
    });
}

QAction* Menus::addForGraph(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                            const PageCommand& command, const Condition& condition) {
    QAction* action = add(menu, text, {}, command, condition);
    action->setShortcuts(keys);
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    m_graphActions << action;
    return action;
}

QAction* Menus::addSwitch(QMenu& menu, const QString& text, const QString& key) {
    QAction* action = m_switches[key] = menu.addAction(text);
    action->setCheckable(true);
    action->setChecked(QSettings().value(key, true).toBool());
    connect(action, &QAction::toggled, this, [this, key](bool isOn) {
        QSettings().setValue(key, isOn);
        applySettings();
    });
    return action;
}

void Menus::addOpenActions(QMenu& menu) {
    QAction* open = menu.addAction("&Open…", QKeySequence::Open, this, [this] {
        m_workspace.open(QFileDialog::getOpenFileNames(&m_window, "Open", recentFolder(),
                                                       "Models and projects (*.onnx *.halfscope);;All files (*)"));
    });
    connect(&m_workspace.welcome(), &WelcomePage::browseRequested, open, &QAction::trigger);
    menu.addAction("Open &Folder…", QKeySequence("Ctrl+Shift+O"), this, [this] {
        if (const QString folder = QFileDialog::getExistingDirectory(&m_window, "Open a Pipeline's Folder");
            !folder.isEmpty())
            m_workspace.open({folder});
    });
    QMenu* recent = menu.addMenu("Open &Recent");
    connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& path : Workspace::recentFiles())
            recent->addAction(withoutMnemonics(path), this, [this, path] { m_workspace.open({path}); });
        recent->setEnabled(!recent->isEmpty());
    });
    menu.addAction("Open t&he Sample", &m_workspace, &Workspace::openSample);
}

void Menus::addFileMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&File");
    addOpenActions(menu);
    menu.addSeparator();
    add(menu, "&Save Project", QKeySequence::Save, [this](DocumentPage& page) { m_workspace.save(page, false); });
    add(menu, "Save Project &As…", QKeySequence("Ctrl+Shift+S"),
        [this](DocumentPage& page) { m_workspace.save(page, true); });
    menu.addSeparator();
    add(menu, "&Load Profile…", {}, loadProfileFrom);
    add(menu, "Sa&ve Profile…", {}, saveProfileAs, hasProfile);
    add(menu, "&Import Rules…", {}, importBlockListFrom);
    add(menu, "Import Place&ment…", {}, importPinsFrom);
    menu.addSeparator();
    addForPage(menu, "&Export…", QKeySequence("Ctrl+E"), [](Page& page) {
        if (!page.isWorking())
            page.verdictBar().requestExport();
    });
    add(menu, "Export Scrip&t or List…", {}, exportScriptAs);
    add(menu, "Export Ran&ges…", {}, exportRangesAs, hasProfile);
    add(menu, "Export Pict&ure…", {}, exportPictureAs);
    menu.addSeparator();
    add(menu, "Reloa&d", Qt::Key_F5, &DocumentPage::reload);
    m_conditions.emplace_back(menu.addAction("&Close", QKeySequence("Ctrl+W"), this,
                                             [this] { m_workspace.close(*m_workspace.currentTab()); }),
                              [this] { return m_workspace.currentTab() != nullptr; });
    menu.addAction("&Quit", QKeySequence("Ctrl+Q"), &m_window, &QWidget::close);
}

void Menus::addEditMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Edit");
    QAction* undo = m_undoGroup.createUndoAction(this);
    QAction* redo = m_undoGroup.createRedoAction(this);
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    menu.addActions({undo, redo});
    menu.addSeparator();
    const auto canKeep = [](DocumentPage& page) { return canBlockSelection(page.document()); };
    const auto toggle = [](DocumentPage& page) { toggleSelection(page.document()); };
    const auto reset = [](DocumentPage& page) { resetSelection(page.document()); };
    const auto keepOp = [](DocumentPage& page) {
        setRule(page.document(), {RuleKind::Op, std::string(selectedNode(page).op)}, Choice::Block);
    };
    const auto copyName = [](DocumentPage& page) { QApplication::clipboard()->setText(toQt(selectedNode(page).id)); };
    m_contextMenu->addActions({
        addForGraph(menu, "&Keep in float32, or Convert", {Qt::Key_B}, toggle, canKeep),
        addForGraph(menu, "Keep This &Op Type in float32", {QKeySequence("Shift+B")}, keepOp,
                    [canKeep](DocumentPage& page) { return hasOneNode(page) && canKeep(page); }),
        addForGraph(menu, "Reset to &Automatic", {Qt::Key_A}, reset, canKeep),
        add(menu, "&Copy Name", QKeySequence::Copy, copyName, hasOneNode),
        add(menu, "&Save Selection as Model…", {}, saveSelectionAs,
            [](DocumentPage& page) { return hasOneNode(page) || hasGroup(page) || hasSeveralNodes(page); }),
    });
    menu.addSeparator();
    addPinActions(menu);
    menu.addSeparator();
    add(menu, "&Find…", QKeySequence::Find, [](DocumentPage& page) { page.body().sidebar().showSearch(); });
    QMenu& advanced = *menu.addMenu("A&dvanced");
    for (const QString& title : AdvancedWindow::titles()) {
        const auto which = static_cast<AdvancedWindow::Page>(advanced.actions().size());
        add(advanced, title, advanced.isEmpty() ? QKeySequence("Ctrl+,") : QKeySequence(),
            [which](DocumentPage& page) { page.showAdvanced(which); });
    }
}

void Menus::addPinActions(QMenu& menu) {
    const auto pin = [](Device device) {
        return [device](DocumentPage& page) { pinSelection(page.document(), device); };
    };
    const auto pinOp = [](Device device) {
        return [device](DocumentPage& page) {
            pinRule(page.document(), {RuleKind::Op, std::string(selectedNode(page).op)}, device);
        };
    };
    m_contextMenu->addSeparator();
    m_contextMenu->addActions(
        {addForGraph(menu, "&Pin to the CPU", {Qt::Key_P}, pin(Device::Cpu), hasSelection),
         addForGraph(menu, "Pin This Op &Type to the CPU", {QKeySequence("Shift+P")}, pinOp(Device::Cpu), hasOneNode),
         addForGraph(menu, "Pin to the &GPU", {Qt::Key_G}, pin(Device::Gpu), hasSelection),
         add(menu, "Pin This Op Type to the GPU", {}, pinOp(Device::Gpu), hasOneNode),
         addForGraph(menu, "U&npin", {QKeySequence("Shift+G")}, pin(Device::Automatic), hasSelection)});
}

void Menus::addViewMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&View");
    const auto zoom = [](double factor) {
        return [factor](DocumentPage& page) { page.view().zoomBy(factor, page.view().rect().center()); };
    };
    const auto expand = [](bool expanded) {
        return [expanded](DocumentPage& page) {
            page.view().setExpanded(page.document().selection().current().items.front(), expanded, true);
        };
    };
    const auto expandAll = [](bool expanded) {
        return [expanded](DocumentPage& page) { page.view().setAllExpanded(expanded); };
    };
    addForGraph(menu, "&Fit", {Qt::Key_Space}, [](DocumentPage& page) { page.view().fit(); });
    addForGraph(menu, "Zoom &In", {QKeySequence::ZoomIn, QKeySequence("Ctrl+="), Qt::Key_Plus}, zoom(zoomStep));
    addForGraph(menu, "Zoom &Out", {QKeySequence::ZoomOut, Qt::Key_Minus}, zoom(1 / zoomStep));
    menu.addSeparator();
    m_contextMenu->addSeparator();
    m_contextMenu->addActions({addForGraph(menu, "E&xpand Group Fully", {Qt::Key_E}, expand(true), hasGroup),
                               addForGraph(menu, "Collapse &Group", {Qt::Key_C}, expand(false), hasGroup)});
    addForGraph(menu, "&Expand All", {QKeySequence("Shift+E")}, expandAll(true));
    addForGraph(menu, "&Collapse All", {QKeySequence("Shift+C")}, expandAll(false));
    menu.addSeparator();
    add(menu, "Compare with the Ex&port", QKeySequence("Ctrl+D"), &DocumentPage::compareRequested);
    menu.addAction("Compare &With…", QKeySequence("Ctrl+Shift+D"), this, &Menus::compareFiles);
    menu.addSeparator();
    QMenu& simplify = *menu.addMenu("&Simplify");
    addSwitch(simplify, "Fold &Constants and Weights", "foldsConstants");
    addSwitch(simplify, "Fold &Shape Arithmetic", "foldsShapeArithmetic");
    addSwitch(simplify, "&Name Widely Used Tensors", "usesStubs");
    addSwitch(simplify, "Stack &Repeated Layers", "stacksRepeats");
    addSwitch(menu, "&Minimap", "showsMinimap");
    addThemeMenu(*menu.addMenu("&Theme"));
}

void Menus::addThemeMenu(QMenu& menu) {
    auto* themes = new QActionGroup(this);
    for (const char* name : {"&System", "&Light", "&Dark"}) // In the order of ThemeChoice.
        themes->addAction(menu.addAction(name))->setCheckable(true);
    themes->actions().value(QSettings().value(themeSetting).toInt(), themes->actions().front())->setChecked(true);
    const auto restyle = [themes] {
        const auto index = static_cast<int>(themes->actions().indexOf(themes->checkedAction()));
        QSettings().setValue(themeSetting, index);
        applyTheme(static_cast<ThemeChoice>(index));
    };
    connect(themes, &QActionGroup::triggered, this, restyle);
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, restyle);
}

void Menus::compareFiles() {
    const auto ask = [this](const QString& title) {
        return toPath(QFileDialog::getOpenFileName(&m_window, title, recentFolder(), "Models (*.onnx);;All files (*)"));
    };
    const Project first = m_workspace.current() ? m_workspace.current()->document().project()
                                                : Project{.model = ask("Choose the First Model")};
    if (first.model.empty())
        return;
    if (const std::filesystem::path second = ask("Compare " + pathToQt(first.model.filename()) + " With");
        !second.empty())
        m_workspace.compare(first.model, second, first.inputs);
}

void Menus::addGoMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Go");
    for (const int steps : {-1, 1}) {
        add(
            menu, steps < 0 ? "&Back" : "&Forward", steps < 0 ? QKeySequence::Back : QKeySequence::Forward,
            [steps](DocumentPage& page) { page.document().selection().go(steps); },
            [steps](DocumentPage& page) { return page.document().selection().canGo(steps); });
    }
    menu.addSeparator();
    const auto showTab = [](Sidebar::Tab tab) {
        return [tab](DocumentPage& page) { page.body().sidebar().showTab(tab); };
    };
    add(menu, "To the &Graph", Qt::Key_F6, [](DocumentPage& page) { page.view().setFocus(); });
    add(menu, "To the F&indings", QKeySequence("Ctrl+1"), showTab(Sidebar::Tab::Findings));
    add(menu, "To the &Outline", QKeySequence("Ctrl+2"), showTab(Sidebar::Tab::Outline));
    add(menu, "To the Op &Types", QKeySequence("Ctrl+3"), showTab(Sidebar::Tab::OpTypes));
    add(
        menu, "To the In&spector", QKeySequence("Ctrl+4"), [](DocumentPage& page) { page.body().focusInspector(); },
        hasSelection);
    menu.addSeparator();
    const auto step = [](int steps) { return [steps](DocumentPage& page) { page.body().findings().step(steps); }; };
    m_findingActions = {addForGraph(menu, "&Next Finding", {Qt::Key_N}, step(1)),
                        addForGraph(menu, "&Previous Finding", {QKeySequence("Shift+N")}, step(-1))};
    menu.addSeparator();
    const auto trace = [](std::optional<Direction> direction) {
        return [direction](DocumentPage& page) { page.view().setTrace(direction); };
    };
    m_contextMenu->addSeparator();
    m_contextMenu->addActions({
        addForGraph(menu, "Trace &Upstream", {Qt::Key_U}, trace(Direction::Upstream), hasSelection),
        addForGraph(menu, "Trace &Downstream", {Qt::Key_D}, trace(Direction::Downstream), hasSelection),
        add(menu, "&End Tracing", {}, trace({}), [](DocumentPage& page) { return page.view().isTracing(); }),
    });
}

void Menus::addRunMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Run");
    addForPage(menu, "&Inputs…", QKeySequence("Ctrl+I"), &Page::editInputs);
    addForPage(menu, "&Check", QKeySequence("Ctrl+R"), [](Page& page) { page.verdictBar().requestCheck(); });
    add(menu, "&Profile Only", QKeySequence("Ctrl+Shift+R"), [](DocumentPage& page) { startProfile(page.document()); });
}

void Menus::addHelpMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Help");
    menu.addAction("&Mouse and Keys", QKeySequence::HelpContents, this, [this] {
        QMessageBox::information(
            &m_window, "Mouse and Keys",
            "<table cellpadding='3'>"
            "<tr><td>Drag, wheel, Shift+arrows</td><td>Pan</td></tr>"
            "<tr><td>Ctrl+wheel, pinch</td><td>Zoom</td></tr>"
            "<tr><td>Double-click, Enter</td><td>Open or close a group; with Alt, all inside it too</td></tr>"
            "<tr><td>Shift+drag, Ctrl+click</td><td>Select several</td></tr>"
            "<tr><td>Arrows</td><td>Follow edges</td></tr>"
            "<tr><td>[ and ]</td><td>Select each input or output of a box in turn</td></tr>"
            "<tr><td>Esc</td><td>End tracing, or select nothing</td></tr>"
            "</table><p>The menus show all other keys. Single letters work while the graph has the keyboard.</p>");
    });
    menu.addAction("&About Halfscope", this, [this] {
        QMessageBox::about(
            &m_window, "About Halfscope",
            "<h3>Halfscope " + QApplication::applicationVersion() +
                "</h3><p>Finds what overflows in ONNX models, and converts the rest to half precision.</p>"
                "<p>Built with Qt, ONNX, ONNX Runtime, Graphviz, Highway and QCustomPlot.</p>");
    });
}

void Menus::adopt(DocumentPage* page) {
    m_undoGroup.addStack(&page->document().undoStack());
    connect(&page->view(), &GraphView::lookChanged, this, &Menus::refresh);
    connect(&page->body().canvas(), &GraphCanvas::menuRequested, m_contextMenu,
            [this](QPoint position) { m_contextMenu->popup(position); });
    page->view().addActions(m_graphActions);
    page->body().findings().addActions(m_findingActions);
}

void Menus::applySettings() {
    const auto isOn = [this](const char* key) { return m_switches[key]->isChecked(); };
    DocumentPage* page = m_workspace.current();
    m_undoGroup.setActiveStack(page ? &page->document().undoStack() : nullptr);
    if (page) {
        page->document().analyser().setOutlineOptions(
            {isOn("foldsConstants"), isOn("foldsShapeArithmetic"), isOn("usesStubs"), isOn("stacksRepeats")});
        page->body().setMinimapWanted(isOn("showsMinimap"));
    }
    refresh();
}

void Menus::refresh() {
    for (const auto& [action, condition] : m_conditions)
        action->setEnabled(condition());
}

} // namespace halfscope::ui
