#include "ui/panels/sidebar.h"

#include "ui/panels/op_panel.h"
#include "ui/panels/outline_panel.h"

namespace halfscope::ui {

Sidebar::Sidebar(Document& document, QWidget* findings, QLineEdit& query)
    : m_query(query), m_search(new SearchPanel(document, query)) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    m_tabs->setAccessibleName("Sidebar");
    m_tabs->setDocumentMode(true);
    m_tabs->setExpanding(false);
    m_tabs->setUsesScrollButtons(false);
    for (const char* title : {"Findings", "Outline", "Op types"})
        m_tabs->addTab(title);
    for (QWidget* page :
         std::initializer_list<QWidget*>{findings, new OutlinePanel(document), new OpPanel(document), m_search})
        m_pages->addWidget(page);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_tabs);
    layout->addWidget(m_pages, 1);

    connect(m_tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);
    connect(m_pages, &QStackedWidget::currentChanged, this,
            [this] { m_tabs->setVisible(m_pages->currentWidget() != m_search); });
    connect(&query, &QLineEdit::textEdited, this, [this] { m_pages->setCurrentWidget(m_search); });
    connect(m_search, &SearchPanel::closed, this, [this] { showTab(static_cast<Tab>(m_tabs->currentIndex())); });
}

void Sidebar::showTab(Tab tab) {
    m_query.clear();
    m_tabs->setCurrentIndex(static_cast<int>(tab));
    m_pages->setCurrentIndex(static_cast<int>(tab));
    m_pages->currentWidget()->setFocus();
}

void Sidebar::showSearch() {
    m_pages->setCurrentWidget(m_search);
    m_query.setFocus();
    m_query.selectAll();
}

} // namespace halfscope::ui
