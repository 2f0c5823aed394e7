#include "ui/panels/block_list_panel.h"

#include "core/base/text.h"
#include "core/precision/block_edits.h"
#include "ui/document/block_commands.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"

#include <QHeaderView>
#include <QTabWidget>

namespace halfscope::ui {

BlockListPanel::BlockListPanel() : Panel("Block list", "Open a model, then choose here what stays float32.") {
    m_threshold->setAccessibleName("Threshold");
    m_threshold->setToolTip("A node is at risk when one of its tensors passes this magnitude. Float16 ends at 65504.");
    m_threshold->setRange(1, halfLimit);
    m_threshold->setDecimals(0);
    m_threshold->setSingleStep(5000);
    m_threshold->setKeyboardTracking(false);
    connect(m_threshold, &QDoubleSpinBox::valueChanged, this, [this](double threshold) {
        if (!document())
            return; // Typed text is committed when a closing tab hides the box.

        PlanOptions options = document()->project().options;
        options.threshold = static_cast<float>(threshold);
        document()->edit("Change Threshold", options);
    });

    connect(&m_nodeTable->table(), &TableModel::toggled, this,
            [this](int row, bool blocked) { setNodesBlocked(*document(), {&m_nodes[row], 1}, blocked); });
    connect(m_nodeTable, &TableView::rowsChosen, this, [this] { selectRows(*document(), *m_nodeTable, m_nodes); });
    connect(&m_opTable->table(), &TableModel::toggled, this, &BlockListPanel::toggleOp);
    m_opTable->header()->resizeSection(1, fontMetrics().horizontalAdvance("8,888 of 88,888"));

    auto* tabs = new QTabWidget;
    tabs->setAccessibleName("Ways to block");
    tabs->setDocumentMode(true);
    tabs->addTab(m_nodeTable, "Nodes");
    tabs->addTab(m_opTable, "Op types");
    tabs->addTab(makeRulesPage(), "Rules");
    content().addLayout(makeRow({new QLabel("Threshold"), m_threshold}));
    content().addWidget(tabs, 1);
    content().addWidget(makeNote("What is ticked stays float32. In the graph, B blocks or unblocks the selection."));
}

QWidget* BlockListPanel::makeRulesPage() {
    m_ruleTable->setPlaceholder("No rules yet, so the risks alone decide.");
    m_ruleTable->header()->resizeSection(0, fontMetrics().horizontalAdvance("Block op type  "));
    m_ruleTarget->setAccessibleName("Kind of rule");
    for (const Target target : {Target::Pattern, Target::Scope, Target::Op, Target::Node})
        m_ruleTarget->addItem(toQt(nounOf(target)), static_cast<int>(target));
    m_ruleName->setAccessibleName("Name or pattern");
    m_ruleName->setPlaceholderText("Name or regex");
    m_ruleError->hide();
    connect(m_ruleName, &QLineEdit::returnPressed, this, [this] { addRule(Choice::Block); });

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->addWidget(m_ruleTable);
    layout->addLayout(makeRow({m_ruleName, m_ruleTarget}));
    layout->addWidget(m_ruleError);
    layout->addLayout(makeRow({makeButton("Block", this, [this] { addRule(Choice::Block); }),
                               makeButton("Allow", this, [this] { addRule(Choice::Allow); }),
                               makeButton("Remove", this, [this] { removeRules(); })}));
    return page;
}

void BlockListPanel::showAnalysis(bool /*isNewModel*/) {
    const QSignalBlocker quiet(m_threshold);
    m_threshold->setValue(document()->project().options.threshold);
    showNodes();
    showOps();
    showRules();
}

void BlockListPanel::showSelection() {
    showSelectedRow(*document(), *m_nodeTable, m_nodes);
}

void BlockListPanel::showNodes() {
    const Plan& plan = document()->plan();
    m_nodes.clear();
    std::ranges::copy_if(plan.model().nodes.ids(), std::back_inserter(m_nodes), [&](NodeId node) {
        const bool matters = plan.risks.ofNode[node].kind != RiskKind::None || plan.nodes[node].isBlocked();
        return matters && isBlockable(*plan.subject, node) && !plan.nodes[node].isRemoved();
    });
    m_nodeTable->setPlaceholder(document()->analysis().ranges->run ? "No node is at risk or blocked."
                                                                   : "Run a profile to find the nodes that overflow.");
    showNodeRows(document()->analysis(), *m_nodeTable, m_nodes);
}

void BlockListPanel::showOps() {
    const Plan& plan = document()->plan();
    std::map<std::string_view, OpRow> byOp;
    for (const NodeId node : plan.model().nodes.ids()) {
        if (!isBlockable(*plan.subject, node) || plan.nodes[node].isRemoved())
            continue;
        OpRow& row = byOp[plan.model().nodes[node].op];
        ++row.nodes;
        row.atRisk += plan.risks.ofNode[node].blocks ? 1 : 0;
        row.blocked += plan.nodes[node].isBlocked() ? 1 : 0;
    }
    m_ops.clear();
    for (const auto& [op, row] : byOp)
        m_ops.emplace_back(row).op = op;
    m_opTable->table().setRows(
        static_cast<int>(m_ops.size()), [ops = m_ops](int index, int column, int role) -> QVariant {
            const OpRow& row = ops[index];
            if (role == Qt::DisplayRole)
                return toQt(column == 0 ? printable(row.op)
                                        : std::format("{} of {}", formatCount(row.atRisk), formatCount(row.nodes)));
            if (role == Qt::CheckStateRole && column == 0 && row.blocked > 0)
                return row.blocked == row.nodes ? Qt::Checked : Qt::PartiallyChecked;
            if (role == Qt::CheckStateRole && column == 0)
                return Qt::Unchecked;
            return role == TableModel::sortRole && column == 1 ? row.atRisk : QVariant();
        });
}

void BlockListPanel::toggleOp(int row, bool blocked) {
    const Rule rule{Target::Op, m_ops[row].op};
    const BlockList& list = document()->project().options.blockList;
    // Taking back one's own rule comes before making the opposite one.
    const Choice wanted = blocked ? Choice::Block : Choice::Allow;
    const bool takesBack = !blocked && list.contains(rule) && list.at(rule) == Choice::Block;
    setRule(*document(), rule, takesBack ? std::nullopt : std::optional(wanted));
}

void BlockListPanel::showRules() {
    const BlockList& list = document()->plan().options.blockList;
    m_rules.assign(std::views::keys(list).begin(), std::views::keys(list).end());
    m_ruleTable->table().setRows(
        static_cast<int>(list.size()),
        [rules = std::vector(list.begin(), list.end())](int row, int column, int role) -> QVariant {
            const auto& [rule, choice] = rules[row];
            if (role != Qt::DisplayRole)
                return role == Qt::ToolTipRole ? plainToolTip(toQt(rule.name)) : QVariant();
            return column == 1 ? toQt(rule.name)
                               : (choice == Choice::Block ? "Block " : "Allow ") + toQt(nounOf(rule.target));
        });
}

void BlockListPanel::addRule(Choice choice) {
    const Rule rule{static_cast<Target>(m_ruleTarget->currentData().toInt()),
                    m_ruleName->text().trimmed().toStdString()};
    const auto matches = matchRule(document()->model(), document()->plan().subject->scopes, rule);
    m_ruleError->setText(matches ? "" : sentence(matches.error().message));
    m_ruleError->setVisible(!matches);
    if (matches) {
        setRule(*document(), rule, choice);
        m_ruleName->clear();
    }
}

void BlockListPanel::removeRules() {
    BlockList list = document()->project().options.blockList;
    for (const int row : m_ruleTable->selectedRows())
        list.erase(m_rules[row]);
    document()->editBlockList("Remove Rules", std::move(list));
}

} // namespace halfscope::ui
