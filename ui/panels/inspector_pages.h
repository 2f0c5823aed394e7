#pragma once

#include "core/explore/item_costs.h"
#include "core/explore/weight_statistics.h"
#include "core/findings/depth_profile.h"
#include "ui/document/document.h"

#include <QPalette>
#include <QSet>

namespace halfscope::ui {

/// The parts of a page that are shown only when asked for.
struct PageExtras {
    QSet<QString> openSections;
    std::vector<Jump> jumps;                   ///< Those that have made the selected node's values large.
    std::shared_ptr<const OutlineCosts> costs; ///< Null until they have been worked out.
    bool isMeasuring = false;
    std::optional<Result<WeightStatistics>> statistics;
};

QString titleOf(const Analysis& analysis, const Selected& selected);

/// Rich text on the selection. Its links are "node:N", "source:N", "value:N", "section:NAME", "statistics" and "save".
QString describeSelection(const Analysis& analysis, const Selected& selected, const PageExtras& extras,
                          const QPalette& palette);

} // namespace halfscope::ui
