#pragma once

#include "ui/panels/search_panel.h"

#include <QStackedWidget>
#include <QTabBar>

namespace halfscope::ui {

/// The findings, the outline and the op types in turn; and while the user searches, the results in their place.
class Sidebar final : public QWidget {
    Q_OBJECT

public:
    enum class Tab : std::uint8_t { Findings, Outline, OpTypes };

    Sidebar(Document& document, QWidget* findings, QLineEdit& query);

    /// It takes the keyboard too.
    void showTab(Tab tab);
    void showSearch();

private:
    QLineEdit& m_query;
    QTabBar* m_tabs = new QTabBar;
    QStackedWidget* m_pages = new QStackedWidget;
    SearchPanel* m_search;
};

} // namespace halfscope::ui
