#pragma once

#include "core/explore/item_facts.h"

#include <QColor>
#include <QPalette>

namespace halfscope::ui {

enum class ThemeChoice : std::uint8_t { System, Light, Dark };
enum class ColorMode : std::uint8_t { Risk, Placement, Precision, Op, Error, Time };

void applyTheme(ThemeChoice choice);

/// A colour with its meaning. The glyph repeats the meaning for those who cannot tell the colours apart.
struct Swatch {
    QColor hue;
    QString glyph;
    QString name;
};

Swatch swatchOf(RiskLevel level);
Swatch swatchOf(const ItemFacts& facts, ColorMode mode);
std::vector<Swatch> legendOf(ColorMode mode);

/// The colours of the graph and the plots, for a light or a dark palette.
struct Theme {
    explicit Theme(const QPalette& palette);

    /// A pale form of `hue` that text can stand on.
    [[nodiscard]] QColor tint(const QColor& hue, float strength = 1) const;
    /// A form of `hue` that can be read as text.
    [[nodiscard]] QColor ink(const QColor& hue) const;

    bool isDark;
    QColor canvas;
    QColor text;
    QColor faintText;
    QColor edge;
    QColor accent;
};

QColor mix(const QColor& from, const QColor& to, float share);

} // namespace halfscope::ui
