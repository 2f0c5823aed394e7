#pragma once

// What the plots have in common.

#include "ui/widgets/theme.h"

#include <functional>
#include <qcustomplot.h>

namespace halfscope::ui {

/// For values that the format holds, and for those that it does not. Both stand out in either theme.
inline const QColor bandHue(0x7C, 0x8F, 0xAD);
inline const QColor pastLimitHue(0xE8, 0x96, 0x1E);

QColor faded(QColor colour, float opacity);

/// No frame and no ticks: faint levels, with small labels.
void stylePlot(QCustomPlot& plot, const Theme& theme);

/// Has `paint` called with the layer, in the plot's pixels. The plot owns what this makes.
void addPainting(QCustomPlot& plot, const QString& layer, std::function<void(QPainter&)> paint);

} // namespace halfscope::ui
