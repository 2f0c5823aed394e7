#pragma once

#include "ui/document/document.h"

namespace halfscope::ui {

/// Selects a node of the source, or the drawn node that does its work, and shows it in the graph.
void revealSourceNode(Document& document, NodeId node);

} // namespace halfscope::ui
