#include "core/report/depth_plot.h"

#include "core/base/text.h"
#include "core/report/markup.h"

namespace halfscope {
namespace {

constexpr double plotLeft = 56;
constexpr double plotRight = 890;
constexpr double plotTop = 12;
constexpr double plotBottom = 250;
constexpr std::size_t mostColumns = 280;
/// Powers of ten. Masks reach 3e38, and would flatten all the rest, so they stay at the top edge.
constexpr int lowestPower = -2;
constexpr int highestPower = 7;

struct Peak {
    NodeId node = none<NodeId>;
    std::size_t depth = 0;
    float magnitude = 0;
};

std::vector<Peak> findPeaks(const Model& model, const RangeTable& ranges) {
    IdVector<NodeId, std::size_t> depths(model.nodes.size());
    std::vector<Peak> peaks;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (const NodeId owner = model.graphs[node.graph].owner; owner != none<NodeId>)
            depths[id] = depths[owner];
        for (const ValueId input : present(node.inputs))
            if (const NodeId producer = model.values[input].producer; producer != none<NodeId>)
                depths[id] = std::max(depths[id], depths[producer] + 1);
        Peak peak{.node = id, .depth = depths[id]};
        for (const ValueId output : present(node.outputs))
            if (const Range* range = ranges.find(output); range && !model.values[output].constant)
                peak.magnitude = std::max(peak.magnitude, range->peak());
        if (peak.magnitude > 0)
            peaks.push_back(peak);
    }
    return peaks;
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

std::string drawAxes(const HalfFormat& half, std::size_t deepest) {
    std::string svg;
    for (int power = lowestPower; power <= highestPower; ++power) {
        const double magnitude = std::pow(10, power);
        const std::string text = power < 4 ? formatted("{:g}", magnitude) : formatted("1e{}", power);
        svg += levelLine(magnitude, "grid") + label(plotLeft - 8, heightOf(magnitude) + 4, "end", text);
    }
    if (half.limit < std::pow(10, highestPower))
        svg += levelLine(half.limit, "limit") + label(plotRight, heightOf(half.limit) + 14, "end",
                                                      formatted("{} ends at {}", half.name, formatNumber(half.limit)));
    const double below = plotBottom + 20;
    return svg + label(plotLeft, below, "start", "inputs") +
           label((plotLeft + plotRight) / 2, below, "middle", formatted("depth, from 0 to {}", formatCount(deepest))) +
           label(plotRight, below, "end", "outputs");
}

} // namespace

std::string plotMagnitudesByDepth(const Plan& plan, const RangeTable& ranges) {
    const std::vector<Peak> peaks = findPeaks(plan.model(), ranges);
    if (peaks.empty())
        return {};
    const std::size_t deepest = std::ranges::max(peaks, {}, &Peak::depth).depth;
    // The highest of each precision in each column, so that the page does not grow with the model.
    std::map<std::pair<bool, std::size_t>, Peak> shown;
    for (const Peak& peak : peaks) {
        const bool isFull = plan.nodes[peak.node].precision != Precision::Half;
        Peak& highest = shown[{isFull, peak.depth * mostColumns / (deepest + 1)}];
        if (peak.magnitude > highest.magnitude)
            highest = peak;
    }

    std::string svg = R"(<svg viewBox="0 0 900 280" role="img" aria-label="Largest magnitude by depth">)" +
                      drawAxes(*plan.half, deepest);
    for (const auto& [place, peak] : shown) {
        const double share = (static_cast<double>(peak.depth) + 0.5) / static_cast<double>(deepest + 1);
        svg += formatted(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}: {}</title></circle>)",
                         place.first ? "full" : "half", plotLeft + (share * (plotRight - plotLeft)),
                         heightOf(peak.magnitude), asMarkup(plan.model().nodes[peak.node].id),
                         formatNumber(peak.magnitude));
    }
    return svg + "</svg>\n";
}

} // namespace halfscope
