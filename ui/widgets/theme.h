#pragma once

#include <QColor>
#include <QFont>
#include <QPalette>

namespace halfscope::ui {

enum class ThemeChoice : std::uint8_t { System, Light, Dark };
enum class TypeSize : std::uint8_t { Small, Body, Title };

/// Margins and gaps are multiples or halves of this.
inline constexpr int gridStep = 8;
inline constexpr int rowHeight = 24;

void applyTheme(ThemeChoice choice);
QFont fontOf(TypeSize size, QFont::Weight weight = QFont::Normal);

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
    QColor hairline;
    /// These three can be read as text. `danger` is only for what will break.
    QColor danger;
    QColor caution;
    QColor success;
};

QColor mix(const QColor& from, const QColor& to, float share);

} // namespace halfscope::ui
