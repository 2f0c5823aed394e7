#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"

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

private:
    void showAnalysis(bool isNewModel) override;
    void connectTo(Document& document) override;
    void browse();
    void start();
    void showRun();

    QLabel* m_summary = new QLabel;
    QLabel* m_warnings = makeNote();
    QCheckBox* m_convertsInterface = new QCheckBox("Make inputs and outputs float16 too");
    QLineEdit* m_path = new QLineEdit;
    QPushButton* m_exportButton;
    ProgressRow* m_progress = new ProgressRow;
    QLabel* m_result = makeNote();
};

} // namespace halfscope::ui
