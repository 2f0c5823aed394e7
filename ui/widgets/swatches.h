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

    /// Whether it is one of the greys that ask for no attention.
    [[nodiscard]] bool isNeutral() const { return hue.saturation() < 50; }
};

Swatch neutralSwatch();
/// Red, which is only for what will break in the export.
Swatch breakingSwatch();
Swatch keptSwatch();
/// Neutral below a hundredth of the limit, and from there a ramp of ambers.
Swatch peakSwatch(float shareOfLimit);

Swatch swatchOf(const ItemFacts& facts, ColorMode mode);
std::vector<Swatch> legendOf(ColorMode mode);

} // namespace halfscope::ui
