#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

#include <QLineEdit>

namespace halfscope::ui {

/// The user's rules on what stays float32, and a way to add one by a pattern or a name.
class RulesPanel final : public Panel {
    Q_OBJECT

public:
    explicit RulesPanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;
    void addRule(Choice choice);
    void removeRules();

    TableView* m_table = new TableView("Rules", {"Rule", "Name"}, 1);
    QComboBox* m_kind = makeChoice("Kind of rule", {});
    QLineEdit* m_name = new QLineEdit;
    QLabel* m_error = makeNote();
    std::vector<Rule> m_rules;
};

} // namespace halfscope::ui
