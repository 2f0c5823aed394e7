#pragma once

// The edits that menus, tables and keys make to a document's plan. Each is one step of undo.

#include "ui/document/document.h"

#include <span>

namespace halfscope::ui {

void setNodesBlocked(Document& document, std::span<const NodeId> nodes, bool blocked);
/// Nothing takes the rule away.
void setRule(Document& document, const Rule& rule, std::optional<Choice> choice);

/// Whether a rule could change any selected node.
bool canBlockSelection(Document& document);
/// Whether all such nodes are blocked.
bool isSelectionBlocked(Document& document);
/// A group that is a whole scope gets one rule; anything else gets one for each node.
void setSelectionBlocked(Document& document, bool blocked);
void toggleSelection(Document& document);
/// Leaves the selection to the automatic choice.
void resetSelection(Document& document);

/// Pins the selection as a scope if it is one, and else node by node. Device::Automatic undoes that.
void pinSelection(Document& document, Device device);
void pinRule(Document& document, const Rule& rule, Device device);

void setThreshold(Document& document, float threshold);

} // namespace halfscope::ui
