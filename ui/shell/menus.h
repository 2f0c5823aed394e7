#pragma once

#include "ui/shell/workspace.h"

#include <QMainWindow>
#include <QUndoGroup>

namespace halfscope::ui {

/// The window's actions, in its menu bar, its tool bar and the graph's context menu.
class Menus final : public QObject {
    Q_OBJECT

public:
    Menus(QMainWindow& window, Workspace& workspace);

    /// For the docks' own actions.
    [[nodiscard]] QMenu& panelMenu() const { return *m_panelMenu; }
    void setColorMode(ColorMode mode);

signals:
    void findRequested();
    void profileRequested();
    void exportRequested();

private:
    using PageCommand = std::function<void(DocumentPage&)>;
    using Condition = std::function<bool(DocumentPage&)>;

    /// An action on the current document. It is enabled while one is loaded and meets `condition`.
    QAction* add(QMenu& menu, const QString& text, const QKeySequence& keys, const PageCommand& command,
                 const Condition& condition = {});
    /// A remembered switch. After each change, applySettings() runs.
    QAction* addSwitch(QMenu& menu, const QString& text, const QString& key);
    /// A remembered choice among several.
    QActionGroup* addChoice(QMenu& menu, const QStringList& texts, const QString& key);

    void addFileMenu();
    void addEditMenu();
    void addPinActions(QMenu& menu);
    void addViewMenu();
    void addGoMenu();
    void addHelpMenu();
    void addToolBar();
    void adopt(DocumentPage* page);
    void applySettings();
    void refresh();

    QMainWindow& m_window;
    Workspace& m_workspace;
    QUndoGroup m_undoGroup;
    std::vector<std::pair<QAction*, Condition>> m_conditions;
    std::map<QString, QAction*> m_named;
    QActionGroup* m_colorMode = nullptr;
    QActionGroup* m_theme = nullptr;
    QMenu* m_panelMenu = nullptr;
    QMenu* m_contextMenu;
};

} // namespace halfscope::ui
