#pragma once

#include "ui/shell/menus.h"
#include <QToolButton>

namespace halfscope::ui {

class Panel;

class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    MainWindow(const MainWindow&) = delete;
    MainWindow(MainWindow&&) = delete;
    MainWindow& operator=(const MainWindow&) = delete;
    MainWindow& operator=(MainWindow&&) = delete;
    ~MainWindow() override;

    [[nodiscard]] Workspace& workspace() const { return *m_workspace; }
    [[nodiscard]] Menus& menus() const { return *m_menus; }
    /// Brings back the size and the docks of the last run.
    void restoreLayout();

protected:
    void showEvent(QShowEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void addPanels();
    void addSteps();
    void addDrawers();
    void addPanelCommands(QDockWidget* inspectorDock);
    QDockWidget* addDock(Panel* panel, const QString& title, const QKeySequence& keys, Qt::DockWidgetArea area);
    void followCurrent();
    void showTotals();

    Workspace* m_workspace;
    Menus* m_menus;
    std::vector<Panel*> m_panels;
    QLabel* m_totals = new QLabel;
    QToolButton* m_placementButton = nullptr;
};

} // namespace halfscope::ui
