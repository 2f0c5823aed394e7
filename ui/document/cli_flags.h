#pragma once

// What a run is fed, and where it runs, as flags of halfscope-cli.

#include "core/inputs/input_choice.h"

#include <QStringList>

namespace halfscope::ui {

/// The keys in QSettings of `--device` and `--runtime`, which belong to the machine and not to a project.
inline constexpr const char* deviceSetting = "device";
inline constexpr const char* runtimeSetting = "runtime";

QStringList runtimeFlags();
QStringList inputFlags(const InputChoice& choice);

} // namespace halfscope::ui
