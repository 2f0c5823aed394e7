#include "ui/widgets/swatches.h"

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

} // namespace halfscope::ui
