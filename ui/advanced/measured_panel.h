#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// Where the real runtime has put the nodes, against the prediction.
class MeasuredPanel final : public Panel {
    Q_OBJECT

public:
    explicit MeasuredPanel(Document& document);

signals:
    void importRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void fitDevices();

    QLabel* m_summary = makeNote();
    TableView* m_table = new TableView("Not as predicted", {"Node", "Measured, and predicted"}, 1);
    QLabel* m_fit = makeHint();
    QPushButton* m_fitButton;
    std::vector<NodeId> m_differences; ///< For each row, the node that is drawn for it.
    BackgroundJob m_job;
};

} // namespace halfscope::ui
