#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/exponent_plot.h"
#include "ui/widgets/table_model.h"
#include "ui/widgets/trend_plot.h"

namespace halfscope::ui {

/// The profile: peaks along the graph, every tensor in a table, and the selected one's histogram.
class RangesPanel final : public Panel {
    Q_OBJECT

public:
    RangesPanel();

signals:
    void exportRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void makePlots();
    void showTensors();

    QHBoxLayout* m_columns = new QHBoxLayout;
    QLabel* m_source = makeNote();
    QPushButton* m_exportButton;
    TableView* m_table = new TableView("Tensors", {"Tensor", "Peak", "Smallest", "NaN, inf"}, 0);
    /// These are made when the panel is first shown.
    TrendPlot* m_peaks = nullptr;
    ExponentPlot* m_histogram = nullptr;
    RangesPtr m_shown;
    std::vector<ValueId> m_values;
};

} // namespace halfscope::ui
