#include "ui/panels/op_panel.h"

#include "core/base/text.h"
#include "core/cost/estimate.h"
#include "core/precision/block_edits.h"
#include "ui/document/block_commands.h"
#include "ui/document/storage.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

OpPanel::OpPanel(Document& document) : Panel(document, "Op types panel") {
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->holdNumbers(1, "88,888");
    m_table->holdNumbers(2, "+888%");
    connect(&m_table->table(), &TableModel::toggled, this, &OpPanel::toggle);
    content().addWidget(m_table);
    setFocusProxy(m_table);
}

void OpPanel::showAnalysis(bool /*isNewModel*/) {
    const Plan& plan = document().plan();
    std::map<std::string_view, Row> byOp;
    for (const NodeId node : plan.model().nodes.ids()) {
        if (!isBlockable(plan, node) || plan.nodes[node].isRemoved())
            continue;
        Row& row = byOp[plan.model().nodes[node].op];
        ++row.nodes;
        row.blocked += document().analysis().isKept(node) || plan.rules.choiceOf(node) == Choice::Block ? 1 : 0;
    }
    m_rows.clear();
    for (const auto& [op, row] : byOp)
        m_rows.emplace_back(row).op = op;
    showRows();
    m_job.replace(
        [rows = m_rows, analysis = document().analysis()](const JobContext& job) { return price(rows, analysis, job); },
        [this](const Result<std::vector<Row>>& rows) {
            m_rows = rows.value_or(m_rows);
            showRows();
        });
}

Result<std::vector<OpPanel::Row>> OpPanel::price(std::vector<Row> rows, const Analysis& analysis,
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

void OpPanel::showRows() {
    m_table->table().setRows(
        static_cast<int>(m_rows.size()), [rows = m_rows](int index, int column, int role) -> QVariant {
            const Row& row = rows[index];
            if (column == 2 && role == Qt::DisplayRole)
                return row.slowdown ? toQt(formatted("{:+}%", std::lround(100 * *row.slowdown))) : "";
            if (column == 2 && role == Qt::ToolTipRole)
                return "How the estimated time of a run changes if the whole type is kept in float32.";
            if (role == Qt::ToolTipRole)
                return toQt(
                    formatted("{} of {} kept in float32", formatCount(row.blocked), countOf(row.nodes, "node")));
            if (role == Qt::DisplayRole)
                return toQt(column == 0 ? printable(row.op) : formatCount(row.nodes));
            if (role == Qt::CheckStateRole && column == 0 && row.blocked > 0)
                return row.blocked == row.nodes ? Qt::Checked : Qt::PartiallyChecked;
            if (role == Qt::CheckStateRole && column == 0)
                return Qt::Unchecked;
            if (role == TableModel::sortRole && column > 0)
                return column == 1 ? row.nodes : row.slowdown.value_or(0);
            return {};
        });
}

void OpPanel::toggle(int row, bool blocked) {
    const Rule rule{RuleKind::Op, m_rows[row].op};
    const BlockList& list = document().project().options.blockList;
    // Taking back one's own rule comes before making the opposite one.
    const Choice wanted = blocked ? Choice::Block : Choice::Allow;
    const bool takesBack = !blocked && list.contains(rule) && list.at(rule) == Choice::Block;
    setRule(document(), rule, takesBack ? std::nullopt : std::optional(wanted));
}

} // namespace halfscope::ui
