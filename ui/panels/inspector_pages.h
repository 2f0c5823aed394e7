#pragma once

#include "core/explore/weight_statistics.h"
#include "ui/document/document.h"

#include <QPalette>

namespace halfscope::ui {

/// The parts of a page that are shown only when asked for.
struct PageExtras {
    bool showsDocumentation = false;
    bool isMeasuring = false;
    std::optional<Result<WeightStatistics>> statistics;
};

/// Rich text on the selection, or on the model if nothing is selected.
/// Its links are "node:N", "value:N", "documentation" and "statistics".
QString describeSelection(const Analysis& analysis, const Selected& selected, const PageExtras& extras,
                          const QPalette& palette);

} // namespace halfscope::ui
