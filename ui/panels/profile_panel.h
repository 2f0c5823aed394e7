#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"

#include <QFormLayout>
#include <QListWidget>
#include <QRadioButton>
#include <QSpinBox>

namespace halfscope::ui {

/// Chooses inputs, and runs the model on them.
class ProfilePanel final : public Panel {
    Q_OBJECT

public:
    ProfilePanel();

    /// Adds sample files or folders of them, and chooses them over random inputs.
    void addInputs(const QStringList& paths);
    void run();

signals:
    void loadRequested();
    void saveRequested();

private:
    void showAnalysis(bool isNewModel) override;
    void connectTo(Document& document) override;
    QWidget* makeFilesPage();
    QWidget* makeRandomPage();
    QHBoxLayout* makeRuntimeRow();
    void addDistributionRow(ValueId input);
    void showRequest();
    void showRun();

    QRadioButton* m_usesFiles = new QRadioButton("My inputs");
    QRadioButton* m_usesRandom = new QRadioButton("Random inputs");
    QListWidget* m_files = new QListWidget;
    QFormLayout* m_form = new QFormLayout;
    QPushButton* m_runButton;
    QPushButton* m_saveButton;
    ProgressRow* m_progress = new ProgressRow;
    QLabel* m_status = makeNote();
};

} // namespace halfscope::ui
