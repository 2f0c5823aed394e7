#pragma once

// The runs that menus and panels start on a document.

#include "ui/document/document.h"

namespace halfscope::ui {

/// False, with a warning, while the model or a profile is being read: a run would miss its ranges.
bool requireRanges(Document& document);

void startExport(Document& document, const std::filesystem::path& path);
/// With no file, it verifies the plan.
void startVerifying(Document& document, const std::filesystem::path& converted = {});
/// Verifies the fusions alone, in float32: one match, or all that are chosen.
void startParityCheck(Document& document, const std::string& matchId);
void startTuning(Document& document);
/// Asks the real runtime about the model whose placement is shown. `optimization` is as the flag spells it.
void startMeasuring(Document& document, const QString& optimization);

} // namespace halfscope::ui
