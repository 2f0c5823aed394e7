#pragma once

#include "ui/widgets/swatches.h"
#include <qcustomplot.h>

namespace halfscope::ui {

inline void stylePlot(QCustomPlot& plot, const Theme& theme) {
    plot.setBackground(theme.canvas);
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setBasePen(theme.edge);
        axis->setTickPen(theme.edge);
        axis->setTickLabelColor(theme.faintText);
        axis->setLabelColor(theme.faintText);
        axis->grid()->setPen(mix(theme.canvas, theme.edge, 0.3F));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    plot.setFocusPolicy(Qt::NoFocus); // A table beside each plot serves the keyboard.
}

} // namespace halfscope::ui
