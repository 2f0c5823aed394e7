#include "ui/compare/comparison.h"

#include "core/base/text.h"
#include "ui/document/analysis.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

// The hues are Okabe and Ito's, like the graph's own.
Swatch swatchOf(Change change) {
    const QString name = toQt(keyOf(change));
    switch (change) {
    case Change::Changed: return {QRgb{0xE69F00}, "≠", name};
    case Change::Removed: return {QRgb{0xCC79A7}, "−", name};
    case Change::Added: return {QRgb{0x009E73}, "+", name};
    case Change::Rescaled: return {QRgb{0x0072B2}, "÷", name};
    case Change::Retyped: break;
    }
    return {QRgb{0x56B4E9}, "↔", name};
}

Swatch partingSwatch() {
    return {QRgb{0xD5400A}, "▲", "where values part"};
}

Swatch growthSwatch() {
    return {QRgb{0xD9CB1E}, "!", "where the error grows"};
}

Marks Comparison::marksOf(std::size_t side, const Parting* parting) const {
    Marks marks{.ofNode = IdVector<NodeId, std::optional<std::uint8_t>>(links[side].nodes.size())};
    const auto mark = [&](const Swatch& swatch, std::vector<NodeId> nodes) {
        std::erase_if(nodes, [&](NodeId node) { return node == none<NodeId> || marks.ofNode[node]; });
        for (const NodeId node : nodes)
            marks.ofNode[node] = static_cast<std::uint8_t>(marks.legend.size());
        if (!nodes.empty())
            marks.legend.push_back(swatch);
    };
    if (parting && parting->node != none<NodeId>) {
        const auto onThisSide = [&](std::vector<NodeId> nodes) {
            for (NodeId& node : nodes)
                node = side == 0 ? node : links[0].nodes[node];
            return nodes;
        };
        mark(partingSwatch(), onThisSide({parting->node}));
        mark(growthSwatch(), onThisSide(parting->growing));
    }
    // A box also stands for the constants and shape arithmetic that feed it. If only those came or went, it stays.
    const Outline& outline = *outlines[side];
    const Partners& partners = side == 0 ? difference->pairing.ofFirst : difference->pairing.ofSecond;
    const auto isFoldedIntoKept = [&](NodeId node) {
        const NodeId host = outline.items[outline.itemOf[node]].node;
        return host != none<NodeId> && partners.has(host) && !partners.has(node);
    };
    for (const Change change : allChanges) {
        std::vector<NodeId> nodes;
        for (const NodeDifference& found : difference->nodes) {
            const NodeId node = side == 0 ? found.first : found.second;
            if (node != none<NodeId> && found.has(change) && !isFoldedIntoKept(node))
                nodes.push_back(node);
            else if (node != none<NodeId> && change == Change::Changed && isFoldedIntoKept(node))
                nodes.push_back(outline.items[outline.itemOf[node]].node);
        }
        mark(swatchOf(change), std::move(nodes));
    }
    return marks;
}

std::string Comparison::describe(std::size_t side, NodeId node) const {
    const auto found =
        std::ranges::find(difference->nodes, node, side == 0 ? &NodeDifference::first : &NodeDifference::second);
    if (found == difference->nodes.end())
        return "left out of the export";
    std::vector<std::string> parts;
    for (const Detail& detail : found->details)
        parts.push_back(detail.what.empty() ? std::string(keyOf(detail.change)) : detail.what + " " + detail.text);
    if (!found->isComplete)
        parts.emplace_back("its weights could not be compared");
    return parts.empty() ? "the same" : join(parts, "; ");
}

Result<ComparisonPtr> makeComparison(const Analysis& left, const Analysis& right, bool isPlanned,
                                     const JobContext& job) {
    const ModelPtr& first = left.plan->subject->model;
    const ModelPtr& second = right.plan->subject->model;
    if (isPlanned && first->fingerprint != right.conversion->source->model->fingerprint)
        return fail("the model changed on disk while it was read; compare it again");
    Comparison made{.outlines = {left.outline, right.outline}};
    HS_ASSIGN(made.difference, isPlanned ? comparePlanned(*right.conversion, job) : compareModels(first, second, job));
    made.groups = groupChanges(*made.difference);
    const Pairing& pairing = made.difference->pairing;
    made.links = {linkItems(*first, *left.outline, pairing.ofFirst, *second, *right.outline),
                  linkItems(*second, *right.outline, pairing.ofSecond, *first, *left.outline)};
    return std::make_shared<const Comparison>(std::move(made));
}

} // namespace halfscope::ui
