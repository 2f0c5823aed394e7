#include "ui/panels/ranges_panel.h"

#include "core/base/text.h"
#include "ui/document/block_commands.h"
#include "ui/widgets/qt_text.h"
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>

namespace halfscope::ui {
namespace {

IdVector<NodeId, float> peaksOf(const Plan& plan, const RangeTable& ranges) {
    IdVector<NodeId, float> peaks(plan.model().nodes.size());
    for (const NodeId node : plan.model().nodes.ids()) {
        if (plan.risks.ofNode[node].kind == RiskKind::Mask || plan.model().nodes[node].is("Constant"))
            continue;
        for (const ValueId output : plan.model().nodes[node].outputs)
            if (const Range* range = ranges.find(output))
                peaks[node] = std::max(peaks[node], range->nan + range->inf > 0 ? Range::infinity : range->peak());
    }
    return peaks;
}

} // namespace

RangesPanel::RangesPanel()
    : Panel("Ranges", "Open a model and profile it to see its ranges."),
      m_exportButton(makeButton("Export…", this, [this] { emit exportRequested(); })) {
    m_table->setPlaceholder("Run a profile to measure every tensor.");
    m_table->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("8.888e+888"));
    connect(m_table, &TableView::rowsChosen, this, [this] {
        if (const std::vector<int> rows = m_table->selectedRows(); !rows.empty())
            document()->selection().selectValue(m_values[rows.front()]);
    });
    m_columns->addWidget(m_table, 1);
    content().addLayout(m_columns, 1);
    content().addLayout(makeRow({m_source, m_exportButton}));
}

void RangesPanel::makePlots() {
    m_peaks = new TrendPlot("Peak magnitude along the graph");
    m_histogram = new ExponentPlot;
    m_histogram->setAccessibleName("Histogram of the selected tensor");
    m_columns->insertWidget(0, m_peaks, 5);
    m_columns->removeWidget(m_table);
    m_columns->addWidget(makeColumn({m_table, m_histogram}, 0), 6);
    connect(m_peaks, &TrendPlot::nodeClicked, this,
            [this](NodeId node) { document()->selection().selectNodes({node}); });
    connect(m_peaks, &TrendPlot::thresholdDragged, this,
            [this](double threshold) { setThreshold(*document(), static_cast<float>(threshold)); });
}

void RangesPanel::showAnalysis(bool /*isNewModel*/) {
    if (!m_peaks)
        makePlots();
    const Analysis& analysis = document()->analysis();
    const std::optional<Profile>& run = analysis.ranges->run;
    m_peaks->setValues(peaksOf(*analysis.plan, *analysis.ranges), analysis.plan->options.threshold,
                       halfFormatOf(analysis.plan->options.format).limit);
    m_source->setText(run ? toQt(formatted("From {}.", describeRun(*run))) : "");
    m_exportButton->setEnabled(run.has_value());
    if (std::exchange(m_shown, analysis.ranges) != analysis.ranges)
        showTensors();
}

void RangesPanel::showTensors() {
    const ModelPtr model = document()->plan().subject->model;
    m_values.clear();
    if (m_shown->run)
        std::ranges::copy_if(model->values.ids(), std::back_inserter(m_values),
                             [&](ValueId value) { return m_shown->find(value) != nullptr; });
    m_table->table().setRows(static_cast<int>(m_values.size()),
                             [model, ranges = m_shown, values = m_values](int row, int column, int role) -> QVariant {
                                 const Range& range = *ranges->find(values[row]);
                                 const std::array<double, 4> numbers{0, range.peak(), range.smallest,
                                                                     static_cast<double>(range.nan + range.inf)};
                                 const double number = numbers.at(column);
                                 if (column == 0)
                                     return role == Qt::DisplayRole ? toQt(model->values[values[row]].id) : QVariant();
                                 if (role == Qt::DisplayRole)
                                     return std::isfinite(number) && (number > 0 || column == 1)
                                                ? toQt(formatNumber(number))
                                                : "";
                                 return role == TableModel::sortRole ? number : QVariant();
                             });
}

void RangesPanel::showSelection() {
    const NodeId node = document()->selection().onlyNode();
    const ValueId value =
        node == none<NodeId> ? document()->selection().current().value : document()->model().nodes[node].output(0);
    const auto found = std::ranges::find(m_values, value);
    const bool isListed = found != m_values.end();
    m_peaks->setMarked(isListed ? document()->model().values[value].producer : none<NodeId>);
    m_table->selectRow(isListed ? static_cast<int>(found - m_values.begin()) : -1);
    m_histogram->setVisible(isListed);
    if (isListed)
        m_histogram->setCounts(m_shown->tensors[value].value_or(TensorProfile()).exponents.byExponent(),
                               *document()->plan().half);
}

} // namespace halfscope::ui
