#pragma once

#include "ui/document/document.h"
#include "ui/widgets/controls.h"

namespace halfscope::ui {

/// The top row of a page: what is open, and the three choices that every conversion needs.
class ChoiceBar final : public QWidget {
    Q_OBJECT

public:
    ChoiceBar();

    void showSubject(const QString& name, const QString& size);
    void showChoices(const Project& project);
    /// At the right end.
    void addTool(QWidget* tool);

signals:
    void inputsRequested();
    void edited(const QString& title, const ProjectEdit& edit);

private:
    ElidedLabel* m_name = new ElidedLabel(Qt::ElideMiddle);
    ElidedLabel* m_size = new ElidedLabel;
    QPushButton* m_inputs;
    QComboBox* m_format;
    QComboBox* m_target;
};

} // namespace halfscope::ui
