#pragma once

#include "ui/document/document.h"
#include "ui/widgets/controls.h"

#include <QDialog>
#include <QPlainTextEdit>

namespace halfscope::ui {

/// Shows the plan as a script or a list for another tool, to be copied or saved.
class ScriptDialog final : public QDialog {
    Q_OBJECT

public:
    ScriptDialog(QWidget* parent, const Document& document);

private:
    void showScript();
    void save();

    const Document& m_document;
    ConversionPtr m_conversion; ///< With the weights measured, which is done in the background.
    QComboBox* m_format = makeChoice("Kind of script", {});
    QPlainTextEdit* m_preview = new QPlainTextEdit;
    QLabel* m_status = makeHint();
    QPushButton* m_copy;
    QPushButton* m_save;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
