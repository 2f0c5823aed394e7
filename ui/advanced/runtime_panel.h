#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"

#include <QSpinBox>

namespace halfscope::ui {

/// Where runs take place, which is remembered for this machine; and the seed of the project's random inputs.
class RuntimePanel final : public Panel {
    Q_OBJECT

public:
    explicit RuntimePanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;

    QSpinBox* m_seed = new QSpinBox;
};

} // namespace halfscope::ui
