#pragma once

#include "ui/graph/look.h"

class QPainter;

namespace halfscope::ui {

/// Paints the part of the scene in `area`; the painter is in scene coordinates.
/// The work follows what is visible, and detail that would be too small at `zoom` is left out.
void paintScene(QPainter& painter, const Look& look, const QRectF& area, double zoom);

} // namespace halfscope::ui
