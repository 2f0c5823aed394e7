#pragma once

// What a run is fed, and where it runs, as flags of halfscope-cli.

#include "core/inputs/sample_source.h"

#include <QStringList>

namespace halfscope::ui {

/// What a run is fed.
struct InputChoice {
    bool usesFiles = false;
    std::vector<std::filesystem::path> inputs;
    RandomInputs random;

    [[nodiscard]] bool isComplete() const { return !usesFiles || !inputs.empty(); }
};

/// The keys in QSettings of `--device` and `--runtime`, which belong to the machine and not to a project.
inline constexpr const char* deviceSetting = "device";
inline constexpr const char* runtimeSetting = "runtime";

QStringList runtimeFlags();
QStringList inputFlags(const InputChoice& choice);

} // namespace halfscope::ui
