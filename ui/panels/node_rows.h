#pragma once

// For tables with a row for each of some nodes: a tick if it is blocked, its id, and its peak.

#include "ui/document/document.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

void showNodeRows(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes);

/// From the table's selection to the document's, and back.
void selectRows(Document& document, const TableView& view, const std::vector<NodeId>& nodes);
void showSelectedRow(Document& document, TableView& view, const std::vector<NodeId>& nodes);

} // namespace halfscope::ui
