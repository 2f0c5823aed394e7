#include "ui/panels/search_panel.h"

#include "core/base/text.h"
#include "core/explore/search.h"
#include "ui/document/block_commands.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

SearchPanel::SearchPanel()
    : Panel("Search", "Open a model, then find its nodes here."),
      m_blockAll(makeButton("Block All", this, [this] { setNodesBlocked(*document(), m_results, true); })) {
    m_text->setAccessibleName("Search text");
    m_text->setPlaceholderText("Name, op type or tensor");
    m_text->setClearButtonEnabled(true);
    m_isRegex->setAccessibleName("Regular expression");
    m_filter->setAccessibleName("Search filter");
    m_filter->addItems({"All nodes", "At risk", "Blocked", "On the CPU"}); // In the order of SearchFilter.
    m_table->setHeaderHidden(true);
    connect(m_text, &QLineEdit::textChanged, this, &SearchPanel::startSearch);
    connect(m_text, &QLineEdit::returnPressed, this, &SearchPanel::selectNext);
    connect(m_isRegex, &QCheckBox::toggled, this, &SearchPanel::startSearch);
    connect(m_filter, &QComboBox::currentIndexChanged, this, &SearchPanel::startSearch);
    connect(m_table, &TableView::rowsChosen, this, [this] { selectRows(*document(), *m_table, m_results); });
    connect(&m_table->table(), &TableModel::toggled, this,
            [this](int row, bool blocked) { setNodesBlocked(*document(), {&m_results[row], 1}, blocked); });
    content().addLayout(makeRow({m_text, m_isRegex}));
    content().addWidget(m_table, 1);
    content().addLayout(makeRow({m_count, m_filter, m_blockAll}));
}

void SearchPanel::focusQuery() {
    m_text->setFocus();
    m_text->selectAll();
}

void SearchPanel::showAnalysis(bool isNewModel) {
    if (isNewModel)
        showResults({});
    startSearch();
}

void SearchPanel::showSelection() {
    showSelectedRow(*document(), *m_table, m_results);
}

void SearchPanel::startSearch() {
    if (!document())
        return;
    const Query query{m_text->text().trimmed().toStdString(), m_isRegex->isChecked(),
                      static_cast<SearchFilter>(m_filter->currentIndex())};
    const bool isBlank = query.text.empty() && query.filter == SearchFilter::All;
    const PlanPtr plan = document()->analysis().plan;
    const auto work = [plan, placement = document()->analysis().placement, query, isBlank](const JobContext&) {
        return isBlank ? std::vector<NodeId>() : search(*plan, *placement, query);
    };
    m_job.replace(work, [this, plan, isBlank](const Result<std::vector<NodeId>>& results) {
        if (!document() || document()->analysis().plan != plan)
            return;
        const QString hint = isBlank ? "Type to search. Enter goes to the next result." : "Nothing matches.";
        m_table->setPlaceholder(results ? hint : sentence(results.error().message));
        showResults(results.value_or(std::vector<NodeId>()));
        emit searched();
    });
}

void SearchPanel::showResults(std::vector<NodeId> results) {
    m_results = std::move(results);
    showNodeRows(document()->analysis(), *m_table, m_results);
    m_count->setText(m_results.empty() ? "" : toQt(countOf(m_results.size(), "node")));
    m_blockAll->setEnabled(!m_results.empty());
    showSelection();
}

void SearchPanel::selectNext() {
    if (m_results.empty())
        return;
    const auto current = std::ranges::find(m_results, document()->selection().onlyNode());
    document()->selection().selectNodes({m_results.end() - current > 1 ? *(current + 1) : m_results.front()});
}

} // namespace halfscope::ui
