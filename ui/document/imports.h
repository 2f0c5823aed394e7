#pragma once

// Each reads a file about the document's model in the background, and reports a failure through the document.

#include "ui/document/document.h"

namespace halfscope::ui {

void importBlockList(Document& document, const std::filesystem::path& path);
void importPins(Document& document, const std::filesystem::path& path);
/// A verbose log or profiling JSON, of the model whose placement is shown.
void importMeasurement(Document& document, const std::filesystem::path& path);

} // namespace halfscope::ui
