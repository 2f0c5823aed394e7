#pragma once

#include <QIcon>

namespace halfscope::ui {

enum class Symbol : std::uint8_t {
    Tick,
    Dash,
    Close,
    Up,
    Down,
    Undo,
    Redo,
    Find,
    Compare,
    Settings,
    More,
    Unknown,
    Waiting,
    Caution,
    Good,
    Broken,
};

/// As large as fits `area`, in its middle.
void paintSymbol(QPainter& painter, Symbol symbol, const QRectF& area, const QColor& color);
/// It takes its colour from the theme of the moment.
QIcon iconOf(Symbol symbol);

} // namespace halfscope::ui
