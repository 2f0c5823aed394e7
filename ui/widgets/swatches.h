#pragma once

#include "core/explore/item_facts.h"
#include "ui/widgets/theme.h"

namespace halfscope::ui {

enum class ColorMode : std::uint8_t { Risk, Placement, Precision, Op, Error, Time };

/// A colour with its meaning. The glyph repeats the meaning for those who cannot tell the colours apart.
struct Swatch {
    QColor hue;
    QString glyph;
    QString name;
};

Swatch swatchOf(RiskLevel level);
Swatch swatchOf(const ItemFacts& facts, ColorMode mode);
std::vector<Swatch> legendOf(ColorMode mode);

} // namespace halfscope::ui
