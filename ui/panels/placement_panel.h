#pragma once

#include "core/cost/copy_causes.h"
#include "core/cost/policies.h"
#include "ui/panels/estimate_note.h"
#include "ui/panels/panel.h"
#include "ui/panels/target_box.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"
#include <QCheckBox>

namespace halfscope::ui {

/// Where nodes will run and why: the causes of copies, fallbacks, pins, the estimate, and measurements.
class PlacementPanel final : public Panel {
    Q_OBJECT

public:
    PlacementPanel();

signals:
    void importPinsRequested();
    void exportPinsRequested(bool includesAutomatic);
    void importMeasurementRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void connectTo(Document& document) override;
    QWidget* makePinsPage();
    QWidget* makeEstimatePage();
    QWidget* makeMeasuredPage();
    void showCauses(std::vector<CopyCause> causes);
    void showChosenCause();
    void showPins();
    void showMeasurement();
    void showRun();
    void removePins();
    void suggest(Policy policy);
    void editDevices();
    void fitDevices();

    QComboBox* m_subject = makeChoice("Which model is placed", {"As planned", "As it is"});
    TargetBox* m_target = new TargetBox("Target of the placement");
    QComboBox* m_release = makeChoice("ONNX Runtime release", {});
    QLabel* m_summary = makeNote();
    TableView* m_causeTable = new TableView("Causes of copies", {"Copies", "Cause"}, 1);
    QLabel* m_remedy = makeNote();
    TableView* m_fallbackTable = new TableView("Fallbacks to the CPU", {"Node", "Why"}, 1);
    TableView* m_pinTable = new TableView("Pins", {"Device", "Nodes; the first rule that matches wins"}, 1);
    QLabel* m_warnings = makeNote();
    EstimateNote* m_estimate = new EstimateNote;
    QCheckBox* m_keepsKernels = new QCheckBox("Keep a node float32 rather than lose its GPU kernel");
    QLabel* m_fit = makeNote();
    QPushButton* m_fitButton = nullptr;
    QLabel* m_measured = makeNote();
    TableView* m_differenceTable = new TableView("Not as predicted", {"Node", "Measured, and predicted"}, 1);
    ProgressRow* m_progress = new ProgressRow;
    SubjectPtr m_placedSubject; ///< Whose nodes the causes name.
    std::vector<CopyCause> m_causes;
    /// For each row of their tables, the node that is drawn for it.
    std::vector<NodeId> m_fallbacks;
    std::vector<NodeId> m_differences;
    BackgroundJob m_causeJob;
    BackgroundJob m_actionJob;
};

} // namespace halfscope::ui
