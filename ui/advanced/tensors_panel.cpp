#include "ui/advanced/tensors_panel.h"

#include "core/base/brief_text.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {
namespace {

QVariant numberCell(const Range& range, int column, int role) {
    const std::array<double, 3> numbers{range.peak(), range.smallest, static_cast<double>(range.nan + range.inf)};
    const double number = numbers.at(column - 1);
    if (role == TableModel::sortRole)
        return number;
    const bool isWorthShowing = std::isfinite(number) && (number > 0 || column == 1);
    return role == Qt::DisplayRole && isWorthShowing ? toQt(formatBrief(number)) : QVariant();
}

} // namespace

TensorsPanel::TensorsPanel(Document& document)
    : Panel(document, "Tensors"), m_exportButton(makeButton("Export…", this, [this] { emit exportRequested(); })) {
    m_table->setPlaceholder("Check measures every tensor.");
    for (const int column : {1, 2, 3})
        m_table->holdNumbers(column, "-888,888    ");
    connect(m_table, &TableView::rowsChosen, this, [this, &document] {
        if (const std::vector<int> rows = m_table->selectedRows(); !rows.empty())
            document.selection().selectValue(m_values[rows.front()]);
    });
    content().addWidget(m_table, 1);
    content().addLayout(makeRow({m_source, m_exportButton}));
}

void TensorsPanel::showAnalysis(bool /*isNewModel*/) {
    const RangesPtr ranges = document().analysis().ranges;
    if (std::exchange(m_shown, ranges) == ranges)
        return;
    m_source->setText(ranges->run ? toQt(formatted("From {}.", describeRun(*ranges->run))) : "");
    m_exportButton->setEnabled(ranges->run.has_value());
    const ModelPtr model = document().plan().subject->model;
    m_values.clear();
    if (ranges->run)
        std::ranges::copy_if(model->values.ids(), std::back_inserter(m_values),
                             [&](ValueId value) { return ranges->find(value) != nullptr; });
    m_table->table().setRows(static_cast<int>(m_values.size()),
                             [model, ranges, values = m_values](int row, int column, int role) -> QVariant {
                                 if (column > 0)
                                     return numberCell(*ranges->find(values[row]), column, role);
                                 return role == Qt::DisplayRole ? toQt(model->values[values[row]].id) : QVariant();
                             });
}

void TensorsPanel::showSelection() {
    const NodeId node = document().selection().onlyNode();
    const ValueId value =
        node == none<NodeId> ? document().selection().current().value : document().model().nodes[node].output(0);
    const auto found = std::ranges::find(m_values, value);
    m_table->selectRow(found == m_values.end() ? -1 : static_cast<int>(found - m_values.begin()));
}

} // namespace halfscope::ui
