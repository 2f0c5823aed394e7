#include "core/base/brief_text.h"

#include "core/base/formatted.h"
#include "core/base/text.h"

#include <array>
#include <cmath>

namespace halfscope {

std::string formatBrief(double value) {
    if (std::isnan(value))
        return "NaN";
    if (value < 0)
        return "-" + formatBrief(-value);
    if (std::isinf(value))
        return "∞";
    if (value == 0 || (value >= 0.001 && value < 100))
        return formatted("{:.3g}", value);
    if (value >= 100 && value < 999'500)
        return formatCount(static_cast<std::uint64_t>(std::llround(value)));
    for (const auto& [unit, letter] : std::array{std::pair(1e6, 'M'), std::pair(1e9, 'G'), std::pair(1e12, 'T')})
        if (value >= 0.9995 * unit && value < 999.5 * unit)
            return formatted("{:.3g} {}", value / unit, letter);
    const std::string text = formatted("{:.1e}", value);
    return formatted("{}e{}", text.substr(0, 3), std::stoi(text.substr(4)));
}

std::string describeAgainstLimit(double magnitude, double limit) {
    const double share = magnitude / limit;
    if (!std::isfinite(share))
        return "not finite";
    if (share < 0.01)
        return "under 1% of the limit";
    if (share <= 1)
        return formatted("{:.0f}% of the limit", 100 * share);
    if (share < 1.05)
        return "just over the limit";
    return formatted("{}× over the limit", share < 10 ? formatted("{:.1f}", share) : formatBrief(std::round(share)));
}

std::string asTrail(std::string_view id) {
    std::vector<std::string> steps;
    for (const std::string_view step : split(id, '/'))
        if (!step.empty())
            steps.emplace_back(step);
    return steps.empty() ? std::string(id) : join(steps, " › ");
}

} // namespace halfscope
