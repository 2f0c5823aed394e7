#pragma once

// The File menu's commands that ask for a path and act on one document.

#include "ui/shell/document_page.h"

namespace halfscope::ui {

void loadProfileFrom(DocumentPage& page);
void saveProfileAs(DocumentPage& page);
void importBlockListFrom(DocumentPage& page);
void importPinsFrom(DocumentPage& page);
void importMeasurementFrom(DocumentPage& page);
void exportPinsAs(DocumentPage& page, bool includesAutomatic);
void exportRangesAs(DocumentPage& page);
void exportScriptAs(DocumentPage& page);
void exportPictureAs(DocumentPage& page);
void saveSelectionAs(DocumentPage& page);
void saveWeightAs(DocumentPage& page, ValueId weight);

} // namespace halfscope::ui
