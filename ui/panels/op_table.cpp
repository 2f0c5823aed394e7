#include "ui/panels/op_table.h"

#include "core/base/text.h"
#include "core/cost/estimate.h"
#include "core/precision/block_edits.h"
#include "ui/document/block_commands.h"
#include "ui/document/storage.h"
#include "ui/widgets/qt_text.h"
#include <QHeaderView>
#include <QVBoxLayout>

namespace halfscope::ui {

OpTable::OpTable() {
    m_table->header()->resizeSection(1, fontMetrics().horizontalAdvance("888 of 8,888 "));
    m_table->header()->resizeSection(2, fontMetrics().horizontalAdvance("+888.8% "));
    connect(&m_table->table(), &TableModel::toggled, this, &OpTable::toggle);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
}

void OpTable::showFor(Document& document) {
    m_document = &document;
    const Plan& plan = document.plan();
    std::map<std::string_view, Row> byOp;
    for (const NodeId node : plan.model().nodes.ids()) {
        if (!isBlockable(plan, node) || plan.nodes[node].isRemoved())
            continue;
        Row& row = byOp[plan.model().nodes[node].op];
        ++row.nodes;
        row.atRisk += plan.risks.ofNode[node].blocks ? 1 : 0;
        row.blocked += plan.nodes[node].isBlocked() ? 1 : 0;
    }
    m_rows.clear();
    for (const auto& [op, row] : byOp)
        m_rows.emplace_back(row).op = op;
    showRows();
    startPricing();
}

void OpTable::showEvent(QShowEvent* /*event*/) {
    startPricing();
}

Result<std::vector<OpTable::Row>> OpTable::price(std::vector<Row> rows, const Analysis& analysis,
                                                 const JobContext& job) {
    const Plan& plan = *analysis.plan;
    const Machine machine = loadOwnMachine();
    HS_ASSIGN(const WorkPtr work, analysis.drawnWork().get());
    HS_ASSIGN(const double now, estimateWith(plan, *analysis.ranges, plan.options, *work, machine));
    for (Row& row : rows) {
        HS_TRY(job.checkpoint());
        if (row.blocked == row.nodes || now <= 0)
            continue;
        PlanOptions options = plan.options;
        options.blockList[{RuleKind::Op, row.op}] = Choice::Block;
        HS_ASSIGN(const double then, estimateWith(plan, *analysis.ranges, options, *work, machine));
        row.slowdown = (then / now) - 1;
    }
    return rows;
}

void OpTable::startPricing() {
    m_job.abandon();
    if (!isVisible() || !m_document)
        return;
    m_job.replace([rows = m_rows,
                   analysis = m_document->analysis()](const JobContext& job) { return price(rows, analysis, job); },
                  [this](const Result<std::vector<Row>>& rows) {
                      m_rows = rows.value_or(m_rows);
                      showRows();
                  });
}

void OpTable::showRows() {
    m_table->table().setRows(
        static_cast<int>(m_rows.size()), [rows = m_rows](int index, int column, int role) -> QVariant {
            const Row& row = rows[index];
            if (column == 2 && role == Qt::DisplayRole)
                return row.slowdown ? toQt(formatted("{:+.1f}%", 100 * *row.slowdown)) : "";
            if (column == 2 && role == Qt::ToolTipRole)
                return "How the estimated time of a run changes if the whole type is blocked.";
            if (role == Qt::DisplayRole)
                return toQt(column == 0 ? printable(row.op)
                                        : formatted("{} of {}", formatCount(row.atRisk), formatCount(row.nodes)));
            if (role == Qt::CheckStateRole && column == 0 && row.blocked > 0)
                return row.blocked == row.nodes ? Qt::Checked : Qt::PartiallyChecked;
            if (role == Qt::CheckStateRole && column == 0)
                return Qt::Unchecked;
            if (role == TableModel::sortRole && column > 0)
                return column == 1 ? row.atRisk : row.slowdown.value_or(0);
            return {};
        });
}

void OpTable::toggle(int row, bool blocked) {
    const Rule rule{RuleKind::Op, m_rows[row].op};
    const BlockList& list = m_document->project().options.blockList;
    // Taking back one's own rule comes before making the opposite one.
    const Choice wanted = blocked ? Choice::Block : Choice::Allow;
    const bool takesBack = !blocked && list.contains(rule) && list.at(rule) == Choice::Block;
    setRule(*m_document, rule, takesBack ? std::nullopt : std::optional(wanted));
}

} // namespace halfscope::ui
