#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// Every tensor of the profile, in a table that can be sorted.
class TensorsPanel final : public Panel {
    Q_OBJECT

public:
    explicit TensorsPanel(Document& document);

signals:
    void exportRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;

    QLabel* m_source = makeHint();
    QPushButton* m_exportButton;
    TableView* m_table = new TableView("Tensors", {"Tensor", "Peak", "Smallest", "Not finite"}, 0);
    RangesPtr m_shown;
    std::vector<ValueId> m_values;
};

} // namespace halfscope::ui
