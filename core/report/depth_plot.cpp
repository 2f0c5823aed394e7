#include "core/report/depth_plot.h"

#include "core/base/text.h"
#include "core/findings/depth_profile.h"
#include "core/report/markup.h"

#include <numeric>

namespace halfscope {
namespace {

constexpr double plotLeft = 56;
constexpr double plotRight = 890;
constexpr double laneLevel = 12;
constexpr double plotTop = 34;
constexpr double plotBottom = 250;
constexpr std::size_t mostColumns = 280;
/// Powers of ten. Masks and infinity have a lane of their own above these.
constexpr int lowestPower = -2;
constexpr int highestPower = 10;

constexpr double letterWidth = 7;

double xOf(double position) {
    return std::lerp(plotLeft, plotRight, position);
}

double heightOf(double magnitude) {
    const double power = std::clamp<double>(std::log10(magnitude), lowestPower, highestPower);
    return plotBottom - ((power - lowestPower) / (highestPower - lowestPower) * (plotBottom - plotTop));
}

std::string levelLine(double magnitude, std::string_view style) {
    return formatted(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", style, plotLeft, heightOf(magnitude), plotRight);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
    return formatted(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

std::string drawAxes(const HalfFormat& half) {
    std::string svg;
    for (int power = lowestPower; power <= highestPower; power += 2) {
        const double magnitude = std::pow(10, power);
        const std::string text = power < 4 ? formatted("{:g}", magnitude) : formatted("1e{}", power);
        svg += levelLine(magnitude, "grid") + label(plotLeft - 8, heightOf(magnitude) + 4, "end", text);
    }
    if (half.limit < std::pow(10, highestPower))
        svg += levelLine(half.limit, "limit") + label(plotRight, heightOf(half.limit) + 14, "end",
                                                      formatted("{} ends at {}", half.name, formatNumber(half.limit)));
    return svg + label(plotLeft - 8, laneLevel + 4, "end", "∞");
}

/// A name is left out where it would run into the one before.
std::string drawSections(const DepthAxis& axis) {
    std::string svg;
    double taken = 0;
    for (const Section& section : axis.sections) {
        const double room = xOf(section.end) - xOf(section.start);
        const bool isShortened = !section.number.empty() && letterWidth * std::ssize(section.name) > room;
        const std::string& text = isShortened ? section.number : section.name;
        const double middle = xOf(std::midpoint(section.start, section.end));
        const double reach = letterWidth * std::ssize(text) / 2;
        if (middle - reach > taken) {
            svg += label(middle, plotBottom + 20, "middle", asMarkup(text));
            taken = middle + reach + letterWidth;
        }
    }
    return svg;
}

/// The highest of each precision and kind in each column, so that the page does not grow with the model.
std::string drawPoints(const DepthProfile& profile, const Plan& plan) {
    std::map<std::tuple<bool, bool, std::size_t>, DepthPoint> shown;
    for (const DepthPoint& point : profile.points) {
        const bool isFull = plan.nodes[point.node].precision != Precision::Half;
        const auto column = static_cast<std::size_t>(point.position * mostColumns);
        DepthPoint& highest = shown[{isFull, point.kind == DepthPoint::Kind::Ordinary, column}];
        if (point.peak >= highest.peak)
            highest = point;
    }
    std::string svg;
    for (const auto& [place, point] : shown) {
        const auto& [isFull, isOrdinary, column] = place;
        const std::string_view apart = point.kind == DepthPoint::Kind::Mask ? "a mask" : "not finite";
        svg += formatted(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{}: {}</title></circle>)",
                         isFull ? "full" : "half", xOf(point.position), isOrdinary ? heightOf(point.peak) : laneLevel,
                         asMarkup(plan.model().nodes[point.node].id),
                         isOrdinary ? formatNumber(point.peak) : std::string(apart));
    }
    return svg;
}

std::string drawStreams(const DepthProfile& profile) {
    std::string svg;
    for (const StreamLine& line : profile.lines) {
        if (line.isNested)
            continue;
        svg += R"(<polyline class="stream" points=")";
        for (const DepthPoint& point : line.points)
            svg += formatted("{:.1f},{:.1f} ", xOf(point.position), heightOf(point.peak));
        svg += R"("/>)";
    }
    if (profile.jumps.empty())
        return svg;
    const Jump& jump = decisiveOf(profile.jumps);
    return svg + label(xOf(jump.position), heightOf(jump.after) - 12, jump.position < 0.5 ? "start" : "end",
                       asMarkup(jump.label()));
}

} // namespace

std::string plotMagnitudesByDepth(const Plan& plan, const RangesPtr& ranges) {
    const DepthProfile profile = profileDepth(plan, ranges);
    if (profile.points.empty())
        return {};
    return R"(<svg viewBox="0 0 900 280" role="img" aria-label="Largest magnitude by depth">)" + drawAxes(*plan.half) +
           drawSections(profile.axis) + drawPoints(profile, plan) + drawStreams(profile) + "</svg>\n";
}

} // namespace halfscope
