#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"
#include "ui/widgets/trend_plot.h"

namespace halfscope::ui {

/// Compares the plan, or any converted file, with the original; and tunes the block list to an error limit.
class VerifyPanel final : public Panel {
    Q_OBJECT

public:
    VerifyPanel();

signals:
    void colouringRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void connectTo(Document& document) override;
    void verifyFile();
    void showRun();
    void showVerdict(const std::shared_ptr<const Verdict>& verdict);

    MagnitudeBox* m_limit = new MagnitudeBox("Error limit", 1e-9, 1e3);
    QWidget* m_buttons;
    ProgressRow* m_progress = new ProgressRow;
    QLabel* m_status = makeNote();
    TrendPlot* m_plot = nullptr; ///< Made when first needed.
    TableView* m_table = new TableView("Where the error grows", {"Where the error grows", "By"}, 0);
    std::vector<NodeId> m_nodes;
};

} // namespace halfscope::ui
