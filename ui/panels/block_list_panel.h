#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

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
    struct OpRow {
        std::string op;
        int nodes = 0;
        int atRisk = 0;
        int blocked = 0;
    };

    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    QWidget* makeRulesPage();
    void showNodes();
    void showOps();
    void showRules();
    void toggleOp(int row, bool blocked);
    void addRule(Choice choice);
    void removeRules();

    QDoubleSpinBox* m_threshold = new QDoubleSpinBox;
    TableView* m_nodeTable = new TableView("Nodes at risk or blocked", {"Node", "Peak"}, 0);
    TableView* m_opTable = new TableView("Op types", {"Op type", "At risk"}, 0);
    TableView* m_ruleTable = new TableView("Rules", {"Rule", "Name"}, 1);
    QComboBox* m_ruleTarget = new QComboBox;
    QLineEdit* m_ruleName = new QLineEdit;
    QLabel* m_ruleError = makeNote();

    std::vector<NodeId> m_nodes;
    std::vector<OpRow> m_ops;
    std::vector<Rule> m_rules;
};

} // namespace halfscope::ui
