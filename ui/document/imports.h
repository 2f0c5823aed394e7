#pragma once

// Each reads a file about the document's model in the background, and reports a failure through the document.

#include "ui/document/document.h"

namespace halfscope::ui {

/// Merges it with the profile that the document has. It replaces one that is of other weights, and random
/// inputs are never mixed with real ones.
void addProfile(Document& document, const std::filesystem::path& path);
void importBlockList(Document& document, const std::filesystem::path& path);
void importPins(Document& document, const std::filesystem::path& path);
/// A verbose log or profiling JSON, of the model whose placement is shown.
void importMeasurement(Document& document, const std::filesystem::path& path);

} // namespace halfscope::ui
