#pragma once

#include "ui/advanced/estimate_note.h"
#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

#include <QCheckBox>

namespace halfscope::ui {

/// The limits and switches of a conversion, and what its export would hold.
class ConversionPanel final : public Panel {
    Q_OBJECT

public:
    explicit ConversionPanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;
    void connectControls();
    void showChoices();
    void showEnds();
    void toggleEnd(int row, bool converts);

    MagnitudeBox* m_threshold = new MagnitudeBox("Threshold", 1, halfLimit);
    QCheckBox* m_hasLimit = new QCheckBox("Judge every output by its largest error, up to");
    MagnitudeBox* m_limit = new MagnitudeBox("Error limit", 1e-9, 1e3);
    QComboBox* m_release = makeChoice("ONNX Runtime release", {});
    QCheckBox* m_rescales = new QCheckBox("Rescale what would overflow");
    QCheckBox* m_keepsKernels = new QCheckBox("Keep a node in float32 rather than lose its GPU kernel");
    QCheckBox* m_convertsInterface = new QCheckBox("Convert inputs and outputs too");
    TableView* m_endTable = new TableView("Inputs and outputs to convert", {"Input or output", "Type"}, 0);
    QLabel* m_summary = makeNote();
    EstimateNote* m_estimate = new EstimateNote;
    QLabel* m_warnings = makeNote();
    std::vector<ValueId> m_ends;
};

} // namespace halfscope::ui
