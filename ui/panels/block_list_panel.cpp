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

    m_threshold->setToolTip("A node is at risk when one of its tensors passes this magnitude. Float16 ends at 65504.");
    connect(m_threshold, &QDoubleSpinBox::valueChanged, this, [this](double threshold) {
        if (document()) // Typed text is committed when a closing tab hides the box.
            setThreshold(*document(), static_cast<float>(threshold));
    });
    connect(m_format, &QComboBox::activated, this, [this] { setFormat(*document(), m_format->chosen()); });

    connect(&m_nodeTable->table(), &TableModel::toggled, this,
            [this](int row, bool blocked) { setNodesBlocked(*document(), {&m_nodes[row], 1}, blocked); });
    connect(m_nodeTable, &TableView::rowsChosen, this, [this] { selectRows(*document(), *m_nodeTable, m_nodes); });

    auto* tabs = new QTabWidget;
    tabs->setAccessibleName("Ways to block");
    tabs->setDocumentMode(true);
    tabs->addTab(m_nodeTable, "Nodes");
    tabs->addTab(m_opTable, "Op types");
    tabs->addTab(makeRulesPage(), "Rules");
    content().addLayout(makeRow({m_format, new QLabel("Threshold"), m_threshold}));
    content().addWidget(tabs, 1);
    content().addWidget(makeNote("What is ticked stays float32. In the graph, B blocks or unblocks the selection."));
}

QWidget* BlockListPanel::makeRulesPage() {
    m_ruleTable->setPlaceholder("No rules yet, so the risks alone decide.");
    m_ruleTable->header()->resizeSection(0, fontMetrics().horizontalAdvance("Block op type  "));
    m_ruleKind->setAccessibleName("Kind of rule");
    for (const RuleKind kind : {RuleKind::Pattern, RuleKind::Scope, RuleKind::Op, RuleKind::Node})
        m_ruleKind->addItem(toQt(nounOf(kind)), static_cast<int>(kind));
    m_ruleName->setAccessibleName("Name or pattern");
    m_ruleName->setPlaceholderText("Name or regex");
    m_ruleError->hide();
    connect(m_ruleName, &QLineEdit::returnPressed, this, [this] { addRule(Choice::Block); });

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->addWidget(m_ruleTable);
    layout->addLayout(makeRow({m_ruleName, m_ruleKind}));
    layout->addWidget(m_ruleError);
    layout->addLayout(makeRow({makeButton("Block", this, [this] { addRule(Choice::Block); }),
                               makeButton("Allow", this, [this] { addRule(Choice::Allow); }),
                               makeButton("Remove", this, [this] { removeRules(); })}));
    return page;
}

void BlockListPanel::showAnalysis(bool /*isNewModel*/) {
    const QSignalBlocker quiet(m_threshold);
    m_format->showFor(*document());
    m_threshold->setMaximum(halfFormatOf(m_format->chosen()).limit);
    m_threshold->setValue(document()->project().options.threshold);
    showNodes();
    m_opTable->showFor(*document());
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
        return matters && isBlockable(plan, node) && !plan.nodes[node].isRemoved();
    });
    m_nodeTable->setPlaceholder(document()->analysis().ranges->run ? "No node is at risk or blocked."
                                                                   : "Run a profile to find the nodes that overflow.");
    showNodeRows(document()->analysis(), *m_nodeTable, m_nodes);
}

void BlockListPanel::showRules() {
    const BlockList& list = document()->analysis().sourcePlan()->options.blockList;
    m_rules.assign(std::views::keys(list).begin(), std::views::keys(list).end());
    m_ruleTable->table().setRows(
        static_cast<int>(list.size()),
        [rules = std::vector(list.begin(), list.end())](int row, int column, int role) -> QVariant {
            const auto& [rule, choice] = rules[row];
            if (role != Qt::DisplayRole)
                return role == Qt::ToolTipRole ? plainToolTip(toQt(rule.name)) : QVariant();
            return column == 1 ? toQt(rule.name)
                               : (choice == Choice::Block ? "Block " : "Allow ") + toQt(nounOf(rule.kind));
        });
}

void BlockListPanel::addRule(Choice choice) {
    const Rule rule{static_cast<RuleKind>(m_ruleKind->currentData().toInt()),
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
