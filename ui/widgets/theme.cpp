#include "ui/widgets/theme.h"

#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleHints>
#include <QStyleOption>

namespace halfscope::ui {
namespace {

// Okabe and Ito's palette, whose colours stay apart with every common kind of colour blindness.
constexpr QRgb orange = 0xE69F00;
constexpr QRgb skyBlue = 0x56B4E9;
constexpr QRgb green = 0x009E73;
constexpr QRgb yellow = 0xD9CB1E;
constexpr QRgb blue = 0x0072B2;
constexpr QRgb vermilion = 0xD5400A;
constexpr QRgb purple = 0xCC79A7;
constexpr QRgb grey = 0x8A929C;
constexpr QRgb paleGrey = 0xB9BEC6;

QPalette makePalette(bool isDark) {
    const auto pick = [isDark](QRgb light, QRgb dark) { return QColor(isDark ? dark : light); };
    QPalette palette(pick(0xF6F7F9, 0x33373E), pick(0xF0F2F5, 0x26292E));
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

/// Fusion draws outlines darker than the window, which a dark palette hides.
class OutlinedStyle final : public QProxyStyle {
public:
    OutlinedStyle() : QProxyStyle("Fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        const bool isBox =
            element == PE_IndicatorCheckBox || element == PE_IndicatorItemViewItemCheck || element == PE_PanelMenu;
        if ((!isBox && element != PE_IndicatorRadioButton) || !Theme(option->palette).isDark)
            return;
        const QRectF outline = QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Theme(option->palette).edge);
        painter->setBrush(Qt::NoBrush);
        painter->drawRoundedRect(outline, isBox ? 1 : outline.width() / 2, isBox ? 1 : outline.height() / 2);
        painter->restore();
    }
};

Swatch precisionSwatch(bool hasHalf, bool hasFull) {
    if (hasHalf && hasFull)
        return {purple, "½", "Both"};
    if (hasHalf || hasFull)
        return hasHalf ? Swatch{skyBlue, "16", "Half precision"} : Swatch{orange, "32", "float32"};
    return {paleGrey, "", "Neither"};
}

Swatch placementSwatch(const ItemFacts& facts) {
    if (facts.fallbacks > 0)
        return {vermilion, "▼", "Falls back to the CPU"};
    if (facts.onCpu > 0)
        return facts.onGpu > 0 ? Swatch{skyBlue, "+", "GPU, shapes on the CPU"}
                               : Swatch{yellow, "#", "Shape work on the CPU"};
    return facts.onGpu > 0 ? Swatch{green, "", "GPU (predicted)"} : Swatch{paleGrey, "", "Does not run"};
}

Swatch errorSwatch(float growth) {
    if (growth < 0)
        return {paleGrey, "", "Not verified"};
    if (std::isinf(growth))
        return {vermilion, "▲", "Breaks"};
    if (growth >= 1e-2F)
        return {purple, "◆", "Adds over 1%"};
    return growth >= 2e-3F ? Swatch{yellow, "!", "Over 0.2%"} : Swatch{skyBlue, "✓", "Less"};
}

Swatch timeSwatch(float share) {
    if (share < 0)
        return {paleGrey, "", "Not timed"};
    if (share >= 0.1F)
        return {vermilion, "▲", "Over 10% of the measured time"};
    if (share >= 0.01F)
        return {orange, "◆", "Over 1%"};
    return share >= 0.001F ? Swatch{yellow, "!", "Over 0.1%"} : Swatch{skyBlue, "", "Less"};
}

Swatch familySwatch(OpFamily family) {
    switch (family) {
    case OpFamily::Convolution: return {blue, "", "Convolution"};
    case OpFamily::Product: return {purple, "", "Matrix product"};
    case OpFamily::Normalization: return {green, "", "Norm, reduction"};
    case OpFamily::Activation: return {orange, "", "Activation"};
    case OpFamily::Arithmetic: return {yellow, "", "Arithmetic"};
    case OpFamily::Movement: return {skyBlue, "", "Data movement"};
    case OpFamily::Other: break;
    }
    return {paleGrey, "", "Other"};
}

} // namespace

void applyTheme(ThemeChoice choice) {
    QApplication::setStyle(new OutlinedStyle);
    const bool isSystemDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    QApplication::setPalette(makePalette(choice == ThemeChoice::System ? isSystemDark : choice == ThemeChoice::Dark));
}

Swatch swatchOf(RiskLevel level) {
    switch (level) {
    case RiskLevel::Overflow: return {vermilion, "▲", "Overflows"};
    case RiskLevel::Fragile: return {purple, "◆", "Needs precision"};
    case RiskLevel::Warning: return {yellow, "!", "Close"};
    case RiskLevel::Safe: return {skyBlue, "✓", "Fits"};
    case RiskLevel::Unknown: return {grey, "", "Not measured"};
    case RiskLevel::NotFloat: break;
    }
    return {paleGrey, "", "No floats"};
}

Swatch swatchOf(const ItemFacts& facts, ColorMode mode) {
    if (mode == ColorMode::Risk)
        return swatchOf(facts.level);
    if (mode == ColorMode::Placement)
        return placementSwatch(facts);
    if (mode == ColorMode::Error || mode == ColorMode::Time)
        return mode == ColorMode::Error ? errorSwatch(facts.errorGrowth) : timeSwatch(facts.timeShare);
    return mode == ColorMode::Op ? familySwatch(facts.family) : precisionSwatch(facts.half > 0, facts.full > 0);
}

std::vector<Swatch> legendOf(ColorMode mode) {
    if (mode == ColorMode::Precision)
        return {precisionSwatch(true, false), precisionSwatch(false, true), precisionSwatch(true, true),
                precisionSwatch(false, false)};
    if (mode == ColorMode::Placement)
        return {placementSwatch({.onGpu = 1}), placementSwatch({.onGpu = 1, .onCpu = 1}), placementSwatch({.onCpu = 1}),
                placementSwatch({.fallbacks = 1})};
    if (mode == ColorMode::Error)
        return {errorSwatch(Range::infinity), errorSwatch(1), errorSwatch(5e-3F), errorSwatch(0), errorSwatch(-1)};
    if (mode == ColorMode::Time)
        return {timeSwatch(1), timeSwatch(0.05F), timeSwatch(5e-3F), timeSwatch(0), timeSwatch(-1)};
    std::vector<Swatch> swatches;
    if (mode == ColorMode::Risk)
        for (int level = static_cast<int>(RiskLevel::Overflow); level > 0; --level)
            swatches.push_back(swatchOf(static_cast<RiskLevel>(level)));
    else
        for (int family = static_cast<int>(OpFamily::Convolution); family >= 0; --family)
            swatches.push_back(familySwatch(static_cast<OpFamily>(family)));
    return swatches;
}

Theme::Theme(const QPalette& palette)
    : isDark(palette.base().color().lightness() < 128), canvas(palette.base().color()), text(palette.text().color()),
      faintText(palette.placeholderText().color()), edge(mix(canvas, text, 0.45F)), accent(palette.link().color()) {}

QColor Theme::tint(const QColor& hue, float strength) const {
    // Grey is the resting state, and the alarm colour must stand out from a distance.
    const float emphasis = hue == QColor(vermilion) ? 1.5F : 1;
    return mix(canvas, hue, (hue.saturation() < 50 ? 0.16F : 0.3F) * strength * emphasis);
}

QColor Theme::ink(const QColor& hue) const {
    return mix(hue, text, 0.35F);
}

QColor mix(const QColor& from, const QColor& to, float share) {
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), share), std::lerp(from.greenF(), to.greenF(), share),
                            std::lerp(from.blueF(), to.blueF(), share));
}

} // namespace halfscope::ui
