#pragma once

// What halfscope-cli prints as JSON, read back.

#include "core/accuracy/verdict.h"
#include "core/base/job.h"

#include <optional>

namespace halfscope::ui {

/// A line of standard error under `--progress json`.
struct CliMessage {
    std::optional<Progress> progress;
    std::string error;
    std::string note;
};

/// Nothing for a line that is not ours, such as a library's own.
std::optional<CliMessage> readCliMessage(std::string_view line);

Result<Verdict> readVerdict(const Model& original, std::string_view text);
/// The string at a path such as "/measured/source". Empty if there is none.
std::string readTextAt(std::string_view text, const char* path);

} // namespace halfscope::ui
