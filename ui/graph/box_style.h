#pragma once

#include "core/hierarchy/outline.h"
#include "ui/widgets/qt_text.h"

#include <QFont>
#include <QStringList>

namespace halfscope::ui {

/// The type and measures of boxes, in scene pixels. Sizing and painting must agree on them.
struct BoxStyle {
    static constexpr double padding = 10;
    static constexpr double titleHeight = 18;
    static constexpr double lineHeight = 14;
    static constexpr double verticalPadding = 4;
    /// Kept free for the marks of risk and blocking, so that a change of plan never moves a box.
    static constexpr double badgeWidth = 34;
    static constexpr double chevronWidth = 14;
    static constexpr double headerHeight = 28;
    static constexpr double groupMargin = 12;
    static constexpr double widest = 336;
    /// A longer second line is cut short rather than widen its box.
    static constexpr double widestDetail = 170;

    explicit BoxStyle(const QFont& base) : title(base), detail(base), edge(base) {
        title.setPixelSize(14);
        title.setWeight(QFont::DemiBold);
        detail.setPixelSize(11);
        edge.setPixelSize(9);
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

/// The named tensors that stand in for lines, as "→ a +1" for those that enter and "a →" for those that leave.
inline QStringList stubLinesOf(const Outline& outline, const Item& item, bool isComplete = false) {
    const auto list = [&](const std::vector<ValueId>& values) {
        QStringList names;
        for (const ValueId value : values)
            names << toQt(outline.stubNames.at(value));
        names.removeDuplicates();
        return isComplete || names.size() == 1 ? names.join(", ")
                                               : names.front() + QString(" +%1").arg(names.size() - 1);
    };
    QStringList lines;
    if (!item.stubsIn.empty())
        lines << "→ " + list(item.stubsIn);
    if (!item.stubsOut.empty())
        lines << (list(item.stubsOut) == toQt(item.label) ? "to many nodes" : list(item.stubsOut)) + " →";
    return lines;
}

} // namespace halfscope::ui
