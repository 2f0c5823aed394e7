#pragma once

// The runs that menus and panels start on a document. One runs at a time.

#include "ui/document/document.h"

namespace halfscope::ui {

/// False, with a warning, while the model or a profile is being read, or if the files are no longer what is shown.
bool requireRanges(Document& document);

/// The document's project, without a profile that the next should replace, and not be merged with.
Project projectToCheck(const Document& document);

enum class CheckEnd : std::uint8_t { Judged, CouldNotRun, Cancelled };

/// Runs the job of `auto`: it profiles, converts, judges and mends. The plan that it arrives at is one step of undo.
void startCheck(Document& document, const std::function<void(CheckEnd)>& onEnd = {});
/// Only measures, and merges that into the document's profile.
void startProfile(Document& document);
void startExport(Document& document, const std::filesystem::path& path);
/// Compares the fused model with the original in float32: with one match alone, or else with all that are chosen.
void startParityCheck(Document& document, const std::string& matchId, const std::function<void(const Verdict&)>& show);
/// Asks the real runtime about the model whose placement is shown. `optimization` is as the flag spells it.
void startMeasuring(Document& document, const QString& optimization);

} // namespace halfscope::ui
