#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

#include "ui/panels/format_box.h"
#include "ui/panels/op_table.h"
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLineEdit>

namespace halfscope::ui {

/// What stays float32, by node, by op type and by rule.
class BlockListPanel final : public Panel {
    Q_OBJECT

public:
    BlockListPanel();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    QWidget* makeRulesPage();
    void showNodes();

    void showRules();

    void addRule(Choice choice);
    void removeRules();

    FormatBox* m_format = new FormatBox;
    MagnitudeBox* m_threshold = new MagnitudeBox("Threshold", 1, halfLimit);
    TableView* m_nodeTable = new TableView("Nodes at risk or blocked", {"Node", "Peak"}, 0);
    OpTable* m_opTable = new OpTable;
    TableView* m_ruleTable = new TableView("Rules", {"Rule", "Name"}, 1);
    QComboBox* m_ruleKind = new QComboBox;
    QLineEdit* m_ruleName = new QLineEdit;
    QLabel* m_ruleError = makeNote();

    std::vector<NodeId> m_nodes;

    std::vector<Rule> m_rules;
};

} // namespace halfscope::ui
