#pragma once

#include "ui/graph/look.h"

class QPainter;

namespace halfscope::ui {

/// Paints the wires that meet `area`, with their marks. Their labels keep clear of `boxes`.
void paintWires(QPainter& painter, const Look& look, const QRectF& area, double zoom, std::span<const ItemId> boxes);

/// Whether the export has a Cast on the wire.
bool hasCast(const Analysis& analysis, const Wire& wire);

} // namespace halfscope::ui
