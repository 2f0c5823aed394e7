#pragma once

#include "ui/document/document.h"
#include <QLabel>

namespace halfscope::ui {

/// The estimated time of the plan, beside that of all float32 and all half precision.
class EstimateNote final : public QLabel {
public:
    EstimateNote();
    void showFor(const Analysis& analysis);

private:
    BackgroundJob m_job;
};

} // namespace halfscope::ui
