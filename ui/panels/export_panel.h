#pragma once

#include "ui/panels/panel.h"
#include "ui/panels/target_box.h"
#include "ui/widgets/controls.h"

#include "ui/panels/estimate_note.h"
#include "ui/panels/format_box.h"
#include "ui/widgets/table_model.h"
#include <QCheckBox>
#include <QLineEdit>

namespace halfscope::ui {

/// Says what an export would hold, and writes it.
class ExportPanel final : public Panel {
    Q_OBJECT

public:
    ExportPanel();

    void focusPath() { m_path->setFocus(); }

signals:
    void scriptRequested();
    void verificationStarted();

private:
    void showAnalysis(bool isNewModel) override;
    void connectTo(Document& document) override;
    void browse();
    void start();
    void showRun();
    void showEnds();
    void toggleEnd(int row, bool converts);

    QLabel* m_summary = new QLabel;
    QLabel* m_warnings = makeNote();
    FormatBox* m_format = new FormatBox;
    TargetBox* m_target = new TargetBox("Target of the export");
    EstimateNote* m_estimate = new EstimateNote;
    QCheckBox* m_rescales = new QCheckBox("Rescale what would overflow");
    QCheckBox* m_convertsInterface = new QCheckBox("Convert inputs and outputs too");
    TableView* m_endTable = new TableView("Inputs and outputs to convert", {"Input or output", "Type"}, 0);
    std::vector<ValueId> m_ends;
    QCheckBox* m_verifies = new QCheckBox("Verify it afterwards");
    QLineEdit* m_path = new QLineEdit;
    QPushButton* m_exportButton;
    ProgressRow* m_progress = new ProgressRow;
    QLabel* m_result = makeNote();
};

} // namespace halfscope::ui
