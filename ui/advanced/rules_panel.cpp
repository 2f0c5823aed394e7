#include "ui/advanced/rules_panel.h"

#include "ui/document/block_commands.h"
#include "ui/widgets/qt_text.h"

#include <QHeaderView>

namespace halfscope::ui {

RulesPanel::RulesPanel(Document& document) : Panel(document, "Rules") {
    m_table->setPlaceholder("There are no rules, so the risks alone decide what stays float32.");
    m_table->header()->resizeSection(0, fontMetrics().horizontalAdvance("Keep op type in float32    "));
    for (const RuleKind kind : {RuleKind::Pattern, RuleKind::Scope, RuleKind::Op, RuleKind::Node})
        m_kind->addItem(toQt(nounOf(kind)), static_cast<int>(kind));
    m_name->setAccessibleName("Name or pattern");
    m_name->setPlaceholderText("Name or regular expression");
    m_error->hide();
    connect(m_name, &QLineEdit::returnPressed, this, [this] { addRule(Choice::Block); });

    content().addWidget(m_table, 1);
    content().addWidget(m_error);
    content().addLayout(
        makeRow({m_name, m_kind, makeButton("Keep in float32", this, [this] { addRule(Choice::Block); }),
                 makeButton("Convert", this, [this] { addRule(Choice::Allow); }),
                 makeButton("Remove", this, [this] { removeRules(); })}));
}

void RulesPanel::showAnalysis(bool /*isNewModel*/) {
    const BlockList& list = document().analysis().conversion->project.options.blockList;
    m_rules.assign(std::views::keys(list).begin(), std::views::keys(list).end());
    m_table->table().setRows(
        static_cast<int>(list.size()),
        [rules = std::vector(list.begin(), list.end())](int row, int column, int role) -> QVariant {
            const auto& [rule, choice] = rules[row];
            if (role != Qt::DisplayRole)
                return role == Qt::ToolTipRole ? plainToolTip(toQt(rule.name)) : QVariant();
            if (column == 1)
                return toQt(rule.name);
            return QString(choice == Choice::Block ? "Keep %1 in float32" : "Convert %1").arg(toQt(nounOf(rule.kind)));
        });
}

void RulesPanel::addRule(Choice choice) {
    const Rule rule{static_cast<RuleKind>(m_kind->currentData().toInt()), m_name->text().trimmed().toStdString()};
    const auto matches = matchRule(document().model(), document().plan().subject->scopes, rule);
    showWarnings(*m_error, matches ? std::vector<std::string>() : std::vector{matches.error().message});
    if (matches) {
        setRule(document(), rule, choice);
        m_name->clear();
    }
}

void RulesPanel::removeRules() {
    BlockList list = document().project().options.blockList;
    for (const int row : m_table->selectedRows())
        list.erase(m_rules[row]);
    document().editBlockList("Remove Rules", std::move(list));
}

} // namespace halfscope::ui
