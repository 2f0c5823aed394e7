#include "ui/shell/menus.h"

#include "ui/document/block_commands.h"
#include "ui/shell/file_commands.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QStyleHints>
#include <QToolBar>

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

const Node& selectedNode(DocumentPage& page) {
    return page.document().model().nodes[page.document().selection().onlyNode()];
}

/// Goes round from the selection, along the data flow or against it.
void selectRiskyNode(Document& document, bool isForward) {
    const Plan& plan = document.plan();
    std::vector<NodeId> risky;
    std::ranges::copy_if(plan.model().nodes.ids(), std::back_inserter(risky), [&](NodeId node) {
        return plan.risks.ofNode[node].blocks && !plan.model().nodes[node].is("Constant");
    });
    if (risky.empty())
        return;
    const std::vector<NodeId> selected = document.selection().nodes();
    auto next = selected.empty() ? risky.begin() : std::ranges::lower_bound(risky, selected.front());
    if (!isForward)
        next = (next == risky.begin() ? risky.end() : next) - 1;
    else if (next != risky.end() && *next == document.selection().onlyNode())
        ++next;
    document.selection().selectNodes({next == risky.end() ? risky.front() : *next});
}

int indexOf(const QActionGroup& group) {
    return static_cast<int>(group.actions().indexOf(group.checkedAction()));
}

} // namespace

Menus::Menus(QMainWindow& window, Workspace& workspace)
    : QObject(&window), m_window(window), m_workspace(workspace), m_contextMenu(new QMenu(&window)) {
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addGoMenu();
    addHelpMenu();
    addToolBar();
    connect(&workspace, &Workspace::pageAdded, this, &Menus::adopt);
    connect(&workspace, &Workspace::currentChanged, this, &Menus::applySettings);
    const auto restyle = [this] { applyTheme(static_cast<ThemeChoice>(indexOf(*m_theme))); };
    connect(m_theme, &QActionGroup::triggered, this, restyle);
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, restyle);
    restyle();
    refresh();
}

QAction* Menus::add(QMenu& menu, const QString& text, const QKeySequence& keys, const PageCommand& command,
                    const Condition& condition) {
    QAction* action = menu.addAction(text, keys, this, [this, command] { command(*m_workspace.current()); });
    m_conditions.emplace_back(action, condition);
    return action;
}

QAction* Menus::addSwitch(QMenu& menu, const QString& text, const QString& key) {
    QAction* action = m_named[key] = menu.addAction(text);
    action->setCheckable(true);
    action->setChecked(QSettings().value(key, true).toBool());
    connect(action, &QAction::toggled, this, [this, key](bool isOn) {
        QSettings().setValue(key, isOn);
        applySettings();
    });
    return action;
}

QActionGroup* Menus::addChoice(QMenu& menu, const QStringList& texts, const QString& key) {
    auto* group = new QActionGroup(this);
    for (const QString& text : texts)
        group->addAction(menu.addAction(text))->setCheckable(true);
    group->actions().value(QSettings().value(key).toInt(), group->actions().front())->setChecked(true);
    connect(group, &QActionGroup::triggered, this, [this, group, key] {
        QSettings().setValue(key, indexOf(*group));
        applySettings();
    });
    return group;
}

void Menus::addFileMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&File");
    m_named["open"] = menu.addAction("&Open…", QKeySequence::Open, this, [this] {
        const QString folder = QFileInfo(Workspace::recentFiles().value(0)).path();
        m_workspace.open(QFileDialog::getOpenFileNames(&m_window, "Open", folder,
                                                       "Models and projects (*.onnx *.halfscope);;All files (*)"));
    });
    connect(&m_workspace.welcome(), &WelcomePage::browseRequested, m_named["open"], &QAction::trigger);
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
    menu.addSeparator();
    add(menu, "&Save Project", QKeySequence::Save, [this](DocumentPage& page) { m_workspace.save(page, false); });
    add(menu, "Save Project &As…", QKeySequence("Ctrl+Shift+S"),
        [this](DocumentPage& page) { m_workspace.save(page, true); });
    menu.addSeparator();
    m_named["profile"] =
        add(menu, "Run &Profile", QKeySequence("Ctrl+R"), [this](DocumentPage&) { emit profileRequested(); });
    add(menu, "&Load Profile…", {}, loadProfileFrom);
    add(menu, "Sa&ve Profile…", {}, saveProfileAs,
        [](DocumentPage& page) { return page.document().analysis().ranges->run.has_value(); });
    add(menu, "&Import Block List…", {}, importBlockListFrom);
    add(menu, "Import Place&ment…", {}, importPinsFrom);
    menu.addSeparator();
    m_named["export"] =
        add(menu, "&Export Model…", QKeySequence("Ctrl+E"), [this](DocumentPage&) { emit exportRequested(); });
    add(menu, "Export Scrip&t or List…", {}, exportScriptAs);
    add(menu, "Export Ran&ges…", {}, exportRangesAs,
        [](DocumentPage& page) { return page.document().analysis().ranges->run.has_value(); });
    add(menu, "Export Pict&ure…", {}, exportPictureAs);
    menu.addSeparator();
    add(menu, "Reloa&d", Qt::Key_F5, &DocumentPage::reload);
    add(menu, "&Close", QKeySequence("Ctrl+W"), [this](DocumentPage& page) { m_workspace.close(page); });
    menu.addAction("&Quit", QKeySequence("Ctrl+Q"), &m_window, &QWidget::close);
}

void Menus::addEditMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Edit");
    menu.addAction(m_named["undo"] = m_undoGroup.createUndoAction(this));
    menu.addAction(m_named["redo"] = m_undoGroup.createRedoAction(this));
    m_named["undo"]->setShortcuts(QKeySequence::Undo);
    m_named["redo"]->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    menu.addSeparator();
    const auto canBlock = [](DocumentPage& page) { return canBlockSelection(page.document()); };
    const auto blockOp = [](DocumentPage& page) {
        setRule(page.document(), {RuleKind::Op, std::string(selectedNode(page).op)}, Choice::Block);
    };
    m_named["block"] = add(
        menu, "&Block or Unblock", Qt::Key_B, [](DocumentPage& page) { toggleSelection(page.document()); }, canBlock);
    m_contextMenu->addActions({
        m_named["block"],
        add(menu, "Block This &Op Type", QKeySequence("Shift+B"), blockOp,
            [canBlock](DocumentPage& page) { return hasOneNode(page) && canBlock(page); }),
        add(
            menu, "Reset to &Automatic", Qt::Key_A, [](DocumentPage& page) { resetSelection(page.document()); },
            canBlock),
        add(
            menu, "&Copy Name", QKeySequence::Copy,
            [](DocumentPage& page) { QApplication::clipboard()->setText(toQt(selectedNode(page).id)); }, hasOneNode),
    });
    menu.addSeparator();
    addPinActions(menu);
    menu.addSeparator();
    m_named["find"] = add(menu, "&Find…", QKeySequence::Find, [this](DocumentPage&) { emit findRequested(); });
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
        {add(menu, "&Pin to the CPU", Qt::Key_P, pin(Device::Cpu), hasSelection),
         add(menu, "Pin This Op &Type to the CPU", QKeySequence("Shift+P"), pinOp(Device::Cpu), hasOneNode),
         add(menu, "Pin to the &GPU", Qt::Key_G, pin(Device::Gpu), hasSelection),
         add(menu, "Pin This Op Type to the GPU", {}, pinOp(Device::Gpu), hasOneNode),
         add(menu, "U&npin", QKeySequence("Shift+G"), pin(Device::Automatic), hasSelection)});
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
    m_named["fit"] = add(menu, "&Fit", Qt::Key_Space, [](DocumentPage& page) { page.view().fit(); });
    add(menu, "Zoom &In", {}, zoom(zoomStep))
        ->setShortcuts({QKeySequence::ZoomIn, QKeySequence("Ctrl+="), Qt::Key_Plus});
    add(menu, "Zoom &Out", {}, zoom(1 / zoomStep))->setShortcuts({QKeySequence::ZoomOut, Qt::Key_Minus});
    menu.addSeparator();
    m_contextMenu->addSeparator();
    m_contextMenu->addActions({add(menu, "E&xpand Group Fully", Qt::Key_E, expand(true), hasGroup),
                               add(menu, "Collapse &Group", Qt::Key_C, expand(false), hasGroup)});
    m_named["expand"] =
        add(menu, "&Expand All", QKeySequence("Shift+E"), [](DocumentPage& page) { page.view().setAllExpanded(true); });
    m_named["collapse"] = add(menu, "&Collapse All", QKeySequence("Shift+C"),
                              [](DocumentPage& page) { page.view().setAllExpanded(false); });
    menu.addSeparator();
    // The choices are in the order of their enums.
    m_colorMode = addChoice(
        *menu.addMenu("Colour &By"),
        {"Overflow &Risk", "P&lacement", "&Precision", "&Op Family", "&Error Growth", "Measured &Time"}, "colorMode");
    QMenu& simplify = *menu.addMenu("&Simplify");
    addSwitch(simplify, "Fold &Constants and Weights", "foldsConstants");
    addSwitch(simplify, "Fold &Shape Arithmetic", "foldsShapeArithmetic");
    addSwitch(simplify, "&Name Widely Used Tensors", "usesStubs");
    addSwitch(simplify, "Stack &Repeated Blocks", "stacksRepeats");
    addSwitch(menu, "&Minimap", "showsMinimap");
    m_theme = addChoice(*menu.addMenu("&Theme"), {"&System", "&Light", "&Dark"}, "theme");
    m_panelMenu = menu.addMenu("&Panels");
}

void Menus::addGoMenu() {
    QMenu& menu = *m_window.menuBar()->addMenu("&Go");
    for (const int steps : {-1, 1}) {
        m_named[steps < 0 ? "back" : "forward"] = add(
            menu, steps < 0 ? "&Back" : "&Forward", steps < 0 ? QKeySequence::Back : QKeySequence::Forward,
            [steps](DocumentPage& page) { page.document().selection().go(steps); },
            [steps](DocumentPage& page) { return page.document().selection().canGo(steps); });
    }
    add(menu, "To the &Graph", Qt::Key_F6, [](DocumentPage& page) { page.view().setFocus(); });
    menu.addSeparator();
    const auto hasRisks = [](DocumentPage& page) { return (*page.document().analysis().facts)[rootItem].atRisk > 0; };
    m_named["next"] = add(
        menu, "&Next Risky Node", Qt::Key_N, [](DocumentPage& page) { selectRiskyNode(page.document(), true); },
        hasRisks);
    add(
        menu, "&Previous Risky Node", QKeySequence("Shift+N"),
        [](DocumentPage& page) { selectRiskyNode(page.document(), false); }, hasRisks);
    menu.addSeparator();
    m_contextMenu->addSeparator();
    m_contextMenu->addActions({
        add(
            menu, "Trace &Upstream", Qt::Key_U, [](DocumentPage& page) { page.view().setTrace(Direction::Upstream); },
            hasSelection),
        add(
            menu, "Trace &Downstream", Qt::Key_D,
            [](DocumentPage& page) { page.view().setTrace(Direction::Downstream); }, hasSelection),
        add(
            menu, "&End Tracing", {}, [](DocumentPage& page) { page.view().setTrace({}); },
            [](DocumentPage& page) { return page.view().isTracing(); }),
    });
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
            "<tr><td>Esc</td><td>End tracing, or select nothing</td></tr>"
            "</table><p>The menus show all other keys.</p>");
    });
    menu.addAction("&About Halfscope", this, [this] {
        QMessageBox::about(
            &m_window, "About Halfscope",
            "<h3>Halfscope " + QApplication::applicationVersion() +
                "</h3><p>Finds what overflows in ONNX models, and converts the rest to half precision.</p>"
                "<p>Built with Qt, ONNX, ONNX Runtime, Graphviz, Highway and QCustomPlot.</p>");
    });
}

void Menus::addToolBar() {
    QToolBar& bar = *m_window.addToolBar("Tool Bar");
    bar.setObjectName("toolBar");
    bar.setMovable(false);
    // Short, steady labels: the undo action's own text changes with each step.
    const std::vector<std::vector<std::pair<QString, QString>>> sections{
        {{"open", "Open"}, {"profile", "Run Profile"}, {"export", "Export"}},
        {{"undo", "Undo"}, {"redo", "Redo"}, {"block", "Block / Unblock"}},
        {{"back", "Back"}, {"forward", "Forward"}, {"next", "Next Risk"}, {"find", "Find"}},
        {{"fit", "Fit"}, {"expand", "Expand All"}, {"collapse", "Collapse All"}}};
    for (const auto& section : sections) {
        for (const auto& [key, label] : section) {
            m_named[key]->setIconText(label);
            m_named[key]->setToolTip(label + " (" + m_named[key]->shortcut().toString(QKeySequence::NativeText) + ")");
            bar.addAction(m_named[key]);
        }
        bar.addSeparator();
    }
    auto* colors = new QComboBox;
    colors->setAccessibleName("Colour by");
    for (QAction* action : m_colorMode->actions()) {
        connect(action, &QAction::toggled, colors, [colors, index = colors->count()](bool isOn) {
            if (isOn)
                colors->setCurrentIndex(index);
        });
        colors->addItem("Colour: " + action->iconText());
    }
    colors->setCurrentIndex(indexOf(*m_colorMode));
    connect(colors, &QComboBox::activated, this, [this](int index) { m_colorMode->actions()[index]->trigger(); });
    bar.addWidget(colors);
}

void Menus::setColorMode(ColorMode mode) {
    m_colorMode->actions()[static_cast<int>(mode)]->setChecked(true);
    applySettings();
}

void Menus::adopt(DocumentPage* page) {
    m_undoGroup.addStack(&page->document().undoStack());
    connect(&page->view(), &GraphView::lookChanged, this, &Menus::refresh);
    connect(page, &DocumentPage::menuRequested, m_contextMenu,
            [this](QPoint position) { m_contextMenu->popup(position); });
}

void Menus::applySettings() {
    const auto isOn = [this](const char* key) { return m_named[key]->isChecked(); };
    DocumentPage* page = m_workspace.current();
    m_undoGroup.setActiveStack(page ? &page->document().undoStack() : nullptr);
    if (page) {
        page->document().analyser().setOutlineOptions(
            {isOn("foldsConstants"), isOn("foldsShapeArithmetic"), isOn("usesStubs"), isOn("stacksRepeats")});
        page->minimap().setWanted(isOn("showsMinimap"));
        page->view().setColorMode(static_cast<ColorMode>(indexOf(*m_colorMode)));
    }
    refresh();
}

void Menus::refresh() {
    DocumentPage* page = m_workspace.current();
    for (const auto& [action, condition] : m_conditions)
        action->setEnabled(page && page->document().isLoaded() && (!condition || condition(*page)));
}

} // namespace halfscope::ui
