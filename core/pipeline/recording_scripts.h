#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace halfscope {

/// Writes capture_inputs.py, run_pipeline.py and sitecustomize.py into `folder`. Returns a digest of their texts.
Result<std::string> writeRecordingScripts(const std::filesystem::path& folder);

} // namespace halfscope
