#pragma once

// What belongs to the machine and not to a project, as flags of halfscope-cli.

#include <QStringList>

namespace halfscope::ui {

/// The keys in QSettings of `--device`, `--runtime` and `--python`.
inline constexpr const char* deviceSetting = "device";
inline constexpr const char* runtimeSetting = "runtime";
inline constexpr const char* pythonSetting = "python";

QStringList runtimeFlags();
/// For the commands that take prompts.
QStringList pythonFlags();

} // namespace halfscope::ui
