#pragma once

// The words and numbers on boxes and edges, and in their tooltips.

#include "ui/graph/look.h"

namespace halfscope::ui {

/// "345 nodes · 12 in float32".
QString summaryOf(const ItemFacts& facts);

/// "1×320×64×64", as a profile saw it or at the usual sizes of the inputs. Empty while it is unknown.
QString sizeOf(const Look& look, ValueId value);
/// That, or "3 tensors".
QString labelOf(const Look& look, const Connection& connection);
/// The line under a box's title.
QString detailOf(const Look& look, ItemId id);

QString toolTipOf(const Look& look, ItemId id);
QString toolTipOf(const Look& look, const Connection& connection);

} // namespace halfscope::ui
