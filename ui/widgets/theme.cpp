#include "ui/widgets/theme.h"

#include "ui/widgets/flat_style.h"

#include <QApplication>
#include <QStyleHints>

namespace halfscope::ui {
namespace {

QPalette makePalette(bool isDark) {
    const auto pick = [isDark](QRgb light, QRgb dark) { return QColor(isDark ? dark : light); };
    QPalette palette(pick(0xFFFFFF, 0x2C3037), pick(0xF6F7F9, 0x212429));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, pick(0x1C2026, 0xE6E8EB));
        palette.setColor(QPalette::Disabled, role, pick(0x9299A3, 0x767D87));
    }
    palette.setColor(QPalette::Base, pick(0xFFFFFF, 0x1A1C20));
    palette.setColor(QPalette::AlternateBase, pick(0xF6F7F9, 0x212429));
    palette.setColor(QPalette::ToolTipBase, pick(0xFFFFFF, 0x33373E));
    palette.setColor(QPalette::PlaceholderText, pick(0x5F6773, 0x9EA6B1));
    palette.setColor(QPalette::Highlight, pick(0x1668C7, 0x2F78D1));
    palette.setColor(QPalette::Accent, pick(0x1668C7, 0x2F78D1));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, pick(0x0F5BB5, 0x79B4FA));
    return palette;
}

} // namespace

void applyTheme(ThemeChoice choice) {
    QApplication::setStyle(new FlatStyle);
    QApplication::setFont(fontOf(TypeSize::Body));
    const bool isSystemDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    QApplication::setPalette(makePalette(choice == ThemeChoice::System ? isSystemDark : choice == ThemeChoice::Dark));
}

Theme::Theme(const QPalette& palette)
    : isDark(palette.base().color().lightness() < 128), canvas(palette.base().color()), text(palette.text().color()),
      faintText(palette.placeholderText().color()), edge(mix(canvas, text, 0.45F)), accent(palette.link().color()),
      hairline(mix(canvas, text, 0.14F)), danger(isDark ? 0xFF7566 : 0xC9281C), caution(isDark ? 0xF0B341 : 0x9A6200),
      success(isDark ? 0x4CC78F : 0x12794A) {}

QColor Theme::tint(const QColor& hue, float strength) const {
    return mix(canvas, hue, (hue.saturation() < 50 ? 0.16F : 0.3F) * strength); // Grey is the resting state.
}

QColor Theme::ink(const QColor& hue) const {
    return mix(hue, text, 0.35F);
}

QFont fontOf(TypeSize size, QFont::Weight weight) {
    constexpr std::array pixels{11, 13, 16};
    QFont font = QApplication::font();
    font.setPixelSize(pixels.at(static_cast<std::size_t>(size)));
    font.setWeight(weight);
    return font;
}

QColor mix(const QColor& from, const QColor& to, float share) {
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), share), std::lerp(from.greenF(), to.greenF(), share),
                            std::lerp(from.blueF(), to.blueF(), share));
}

} // namespace halfscope::ui
