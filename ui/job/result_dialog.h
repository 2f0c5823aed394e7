#pragma once

#include "ui/document/check_result.h"

class QWidget;

namespace halfscope::ui {

/// All that a check has found of some models, as `auto` prints it. It does not wait for the user.
void showResults(QWidget* parent, const std::vector<std::pair<QString, CheckResultPtr>>& models);

} // namespace halfscope::ui
