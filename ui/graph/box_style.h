#pragma once

#include "core/hierarchy/outline.h"
#include "ui/widgets/qt_text.h"

#include <QFont>

namespace halfscope::ui {

/// The type and measures of boxes, in scene pixels. Sizing and painting must agree on them.
struct BoxStyle {
    static constexpr double padding = 10;
    static constexpr double verticalPadding = 5;
    static constexpr double titleHeight = 18;
    static constexpr double lineHeight = 14;
    static constexpr double stubRowHeight = 20;
    static constexpr double cellHeight = 34;
    /// The cells of a stack, and their numbers.
    static constexpr double cellRowHeight = cellHeight + 18;
    /// Kept free for the peak, so that a new profile or plan never moves a box.
    static constexpr double badgeWidth = 56;
    static constexpr double chevronWidth = 14;
    static constexpr double headerHeight = 28;
    static constexpr double groupMargin = 12;
    /// How far the edges of a layer that is opened beside its stack stick out.
    static constexpr double leadLength = 24;
    static constexpr double cornerRadius = 7;

    explicit BoxStyle(const QFont& base) : title(base), detail(base), edge(base) {
        title.setPixelSize(13);
        title.setWeight(QFont::DemiBold);
        detail.setPixelSize(11);
        edge.setPixelSize(10);
        // Hinted text does not scale evenly, and would outgrow its box at some zooms.
        for (QFont* font : {&title, &detail, &edge})
            font->setHintingPreference(QFont::PreferNoHinting);
    }

    QFont title;
    QFont detail;
    QFont edge;
};

inline QString titleOf(const Item& item) {
    return toQt(item.label) + (item.repeats > 0 ? QString(" ×%1").arg(item.repeats) : "");
}

} // namespace halfscope::ui
