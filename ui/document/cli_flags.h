#pragma once

// The window's state as flags of halfscope-cli.

#include "core/base/scratch_folder.h"
#include "core/inputs/sample_source.h"
#include "core/precision/subject.h"
#include "core/project/project.h"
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
/// Each writes the files that its flags name into `folder`.
Result<QStringList> pinFlags(const Subject& subject, const PlanOptions& options, const ScratchFolder& folder);
Result<QStringList> planFlags(const Subject& subject, const Project& project, const ScratchFolder& folder);

} // namespace halfscope::ui
