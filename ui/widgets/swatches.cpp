#include "ui/widgets/swatches.h"

#include <cmath>

namespace halfscope::ui {
namespace {

// Okabe and Ito's palette, whose colours stay apart with every common kind of colour blindness.
constexpr QRgb orange = 0xE69F00;
constexpr QRgb skyBlue = 0x56B4E9;
constexpr QRgb green = 0x009E73;
constexpr QRgb yellow = 0xD9CB1E;
constexpr QRgb blue = 0x0072B2;
constexpr QRgb purple = 0xCC79A7;
constexpr QRgb red = 0xE0372B;
constexpr QRgb teal = 0x2A9D9F;
constexpr QRgb grey = 0x8A929C;
constexpr QRgb paleGrey = 0xB9BEC6;

Swatch precisionSwatch(bool hasHalf, bool hasFull) {
    if (hasHalf && hasFull)
        return {purple, "½", "Both"};
    if (hasHalf || hasFull)
        return hasHalf ? Swatch{skyBlue, "16", "Half precision"} : Swatch{orange, "32", "float32"};
    return {paleGrey, "", "Neither"};
}

Swatch placementSwatch(const ItemFacts& facts) {
    if (facts.fallbacks > 0)
        return {orange, "▼", "Falls back to the CPU"};
    if (facts.onGpu > 0)
        return {green, "", "GPU (predicted)"};
    return facts.onCpu > 0 ? Swatch{grey, "#", "Shape work on the CPU"} : Swatch{paleGrey, "", "Does not run"};
}

Swatch errorSwatch(float growth) {
    if (growth < 0)
        return {paleGrey, "", "Not verified"};
    if (std::isinf(growth))
        return {red, "▲", "Breaks"};
    if (growth >= 1e-2F)
        return {purple, "◆", "Adds over 1%"};
    return growth >= 2e-3F ? Swatch{yellow, "!", "Over 0.2%"} : Swatch{skyBlue, "", "Less"};
}

Swatch timeSwatch(float share) {
    if (share < 0)
        return {paleGrey, "", "Not timed"};
    if (share >= 0.1F)
        return {purple, "▲", "Over 10% of the measured time"};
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

Swatch neutralSwatch() {
    return {paleGrey, "", "Fits"};
}

Swatch breakingSwatch() {
    return {red, "▲", "Will break"};
}

Swatch keptSwatch() {
    return {teal, "32", "Kept in float32"};
}

Swatch peakSwatch(float shareOfLimit) {
    constexpr float coolest = 0.01F;
    if (shareOfLimit < coolest)
        return neutralSwatch();
    const float heat = std::min(1.0F, 1 - (std::log(shareOfLimit) / std::log(coolest)));
    return {mix(QColor(0xF2DC8C), QColor(0xE8930C), heat), "",
            shareOfLimit > 1 ? "Over the limit" : "Over 1% of the limit"};
}

Swatch swatchOf(const ItemFacts& facts, ColorMode mode) {
    if (mode == ColorMode::Risk)
        return facts.breaking > 0 ? breakingSwatch() : peakSwatch(facts.shareOfLimit);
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
        return {placementSwatch({.onGpu = 1}), placementSwatch({.onCpu = 1}), placementSwatch({.fallbacks = 1})};
    if (mode == ColorMode::Error)
        return {errorSwatch(Range::infinity), errorSwatch(1), errorSwatch(5e-3F), errorSwatch(0), errorSwatch(-1)};
    if (mode == ColorMode::Time)
        return {timeSwatch(1), timeSwatch(0.05F), timeSwatch(5e-3F), timeSwatch(0), timeSwatch(-1)};
    if (mode == ColorMode::Risk)
        return {breakingSwatch(), peakSwatch(1), keptSwatch()};
    std::vector<Swatch> swatches;
    for (int family = static_cast<int>(OpFamily::Convolution); family >= 0; --family)
        swatches.push_back(familySwatch(static_cast<OpFamily>(family)));
    return swatches;
}

} // namespace halfscope::ui
