#pragma once

// For tables with a row for each of some nodes: a tick if it stays float32, its name, and its peak.

#include "ui/document/document.h"
#include "ui/widgets/swatches.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// The colour of a peak in a table.
QColor inkOf(const Swatch& swatch);

void showNodeRows(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes);

/// A row for each of the placed model's nodes, with why it is predicted to run where it does. Returns the drawn nodes.
std::vector<NodeId> showReasons(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes,
                                bool isDifference);

/// From the table's selection to the document's, and back.
void selectRows(Document& document, const TableView& view, const std::vector<NodeId>& nodes);
void showSelectedRow(Document& document, TableView& view, const std::vector<NodeId>& nodes);

} // namespace halfscope::ui
