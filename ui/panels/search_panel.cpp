#include "ui/panels/search_panel.h"

#include "core/base/text.h"
#include "core/explore/search.h"
#include "ui/document/block_commands.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QShortcut>

namespace halfscope::ui {

SearchPanel::SearchPanel(Document& document, QLineEdit& query)
    : Panel(document, "Search"), m_query(query),
      m_blockAll(
          makeButton("Keep All in float32", this, [this, &document] { setNodesBlocked(document, m_results, true); })) {
    m_isRegex->setAccessibleName("Regular expression");
    m_filter->setAccessibleName("Search filter");
    m_filter->addItems({"All nodes", "At risk", "In float32", "On the CPU"}); // In the order of SearchFilter.
    m_table->setHeaderHidden(true);
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->holdNumbers(1, "▲ 888,888");
    connect(&query, &QLineEdit::textChanged, this, &SearchPanel::startSearch);
    connect(&query, &QLineEdit::returnPressed, this, &SearchPanel::selectNext);
    connect(m_isRegex, &QCheckBox::toggled, this, &SearchPanel::startSearch);
    connect(m_filter, &QComboBox::currentIndexChanged, this, &SearchPanel::startSearch);
    connect(m_table, &TableView::rowsChosen, this, [this, &document] { selectRows(document, *m_table, m_results); });
    connect(&m_table->table(), &TableModel::toggled, this,
            [this, &document](int row, bool blocked) { setNodesBlocked(document, {&m_results[row], 1}, blocked); });
    for (QWidget* part : std::initializer_list<QWidget*>{this, &query})
        new QShortcut(Qt::Key_Escape, part, this, &SearchPanel::closed, Qt::WidgetWithChildrenShortcut);

    QHBoxLayout* above = makeRow(
        {m_filter, m_isRegex, makeIconButton(Symbol::Close, "End the search", this, [this] { emit closed(); })});
    QHBoxLayout* below = makeRow({m_count, m_blockAll});
    above->setContentsMargins(gridStep, gridStep, gridStep, 0);
    below->setContentsMargins(gridStep, 0, gridStep, gridStep);
    content().addLayout(above);
    content().addWidget(m_table, 1);
    content().addLayout(below);
}

void SearchPanel::showAnalysis(bool isNewModel) {
    if (isNewModel)
        showResults({});
    startSearch();
}

void SearchPanel::showSelection() {
    showSelectedRow(document(), *m_table, m_results);
}

void SearchPanel::startSearch() {
    if (!isVisible())
        return;
    const Query query{m_query.text().trimmed().toStdString(), m_isRegex->isChecked(),
                      static_cast<SearchFilter>(m_filter->currentIndex())};
    const bool isBlank = query.text.empty() && query.filter == SearchFilter::All;
    const PlanPtr plan = document().analysis().plan;
    const auto work = [plan, placement = document().analysis().placement, query, isBlank](const JobContext&) {
        return isBlank ? std::vector<NodeId>() : search(*plan, *placement, query);
    };
    m_job.replace(work, [this, plan, isBlank](const Result<std::vector<NodeId>>& results) {
        if (document().analysis().plan != plan)
            return;
        const QString hint =
            isBlank ? "Type a name, an op type or a tensor. Enter goes to the next result." : "Nothing matches.";
        m_table->setPlaceholder(results ? hint : sentence(results.error().message));
        showResults(results.value_or(std::vector<NodeId>()));
        emit searched();
    });
}

void SearchPanel::showResults(std::vector<NodeId> results) {
    m_results = std::move(results);
    showNodeRows(document().analysis(), *m_table, m_results);
    m_count->setText(m_results.empty() ? "" : toQt(countOf(m_results.size(), "node")));
    m_blockAll->setEnabled(!m_results.empty());
    showSelection();
}

void SearchPanel::selectNext() {
    if (m_results.empty())
        return;
    const auto current = std::ranges::find(m_results, document().selection().onlyNode());
    document().selection().selectNodes({m_results.end() - current > 1 ? *(current + 1) : m_results.front()});
}

} // namespace halfscope::ui
