#pragma once

#include "ui/graph/look.h"

class QPainter;

namespace halfscope::ui {

/// Below this zoom a box is a plain patch of colour.
inline constexpr double showsShapes = 0.3;
/// Below this one, a box's own title would be too small to read.
inline constexpr double showsTitles = 0.6;

/// Paints a box that is not open, or is too small to look so.
void paintBox(QPainter& painter, const Look& look, ItemId id, double zoom);

/// Paints the title of an open group.
void paintHeader(QPainter& painter, const Look& look, ItemId id);

} // namespace halfscope::ui
