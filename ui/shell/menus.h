#pragma once

#include "ui/shell/workspace.h"

#include <QMainWindow>
#include <QUndoGroup>

namespace halfscope::ui {

/// The window's actions, in its menu bar and the graph's context menu.
class Menus final : public QObject {
    Q_OBJECT

public:
    static constexpr const char* themeSetting = "theme";

    Menus(QMainWindow& window, Workspace& workspace);

private:
    using PageCommand = std::function<void(DocumentPage&)>;
    using Condition = std::function<bool(DocumentPage&)>;

    /// An action on the current document. It is enabled while one is loaded and meets `condition`.
    QAction* add(QMenu& menu, const QString& text, const QKeySequence& keys, const PageCommand& command,
                 const Condition& condition = {});
    /// A remembered switch. After each change, applySettings() runs.
    QAction* addSwitch(QMenu& menu, const QString& text, const QString& key);
    /// The same for any tab that can be checked.
    void addForPage(QMenu& menu, const QString& text, const QKeySequence& keys,
                    const std::function<void(Page&)>& command);
    /// Its keys work only in the graph, so that letters can be typed everywhere else.
    QAction* addForGraph(QMenu& menu, const QString& text, const QList<QKeySequence>& keys, const PageCommand& command,
                         const Condition& condition = {});

    void addFileMenu();
    void addOpenActions(QMenu& menu);
    void addEditMenu();
    void addPinActions(QMenu& menu);
    void addViewMenu();
    void addThemeMenu(QMenu& menu);
    void addGoMenu();
    void addRunMenu();
    void addHelpMenu();
    void compareFiles();
    void adopt(DocumentPage* page);
    void applySettings();
    void refresh();

    QMainWindow& m_window;
    Workspace& m_workspace;
    QUndoGroup m_undoGroup;
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
    std::map<QString, QAction*> m_switches;
    QList<QAction*> m_graphActions;
    QList<QAction*> m_findingActions; ///< Their keys work in the list of findings too.
    QMenu* m_contextMenu;
};

} // namespace halfscope::ui
