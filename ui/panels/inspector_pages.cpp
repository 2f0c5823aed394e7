#include "ui/panels/inspector_pages.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "core/cost/estimate.h"
#include "core/explore/attributes.h"
#include "core/placement/reasons.h"
#include "ui/graph/captions.h"
#include "ui/widgets/html.h"

namespace halfscope::ui {
namespace {

constexpr std::size_t mostListed = 24;

std::string describeNumbers(std::span<const double> numbers) {
    std::vector<std::string> texts;
    std::ranges::transform(numbers, std::back_inserter(texts), formatNumber);
    return join(texts, ", ");
}

class PageWriter {
public:
    PageWriter(const Analysis& analysis, const PageExtras& extras, const QPalette& palette)
        : m_analysis(analysis), m_plan(*analysis.plan), m_model(m_plan.model()), m_extras(extras), m_html(palette) {}

    QString write(const Selected& selected) {
        if (selected.value != none<ValueId>)
            writeValue(selected.value);
        else if (selected.nodes.size() == 1)
            writeNode(selected.nodes.front());
        else if (!selected.items.empty())
            writeItems(selected);
        return m_html.finish();
    }

private:
    [[nodiscard]] QString nameOf(Precision precision) const {
        return toQt(halfscope::nameOf(m_plan.elementOf(precision)));
    }

    [[nodiscard]] QString linkTo(NodeId node) const {
        return Html::link(QString("node:%1").arg(static_cast<std::uint32_t>(node)),
                          escaped(asTrail(m_model.nodes[node].id)));
    }
    [[nodiscard]] QString linkTo(ValueId value) const {
        return Html::link(QString("value:%1").arg(static_cast<std::uint32_t>(value)),
                          escaped(m_model.values[value].id));
    }

    [[nodiscard]] QString describeRange(ValueId value) const {
        const Range* range = m_analysis.ranges->find(value);
        if (!range)
            return {};
        std::vector<std::string> parts;
        if (range->hasFinite())
            parts.push_back(range->min == range->max ? formatNumber(range->min)
                                                     : formatNumber(range->min) + " to " + formatNumber(range->max));
        if (range->nan > 0)
            parts.push_back(formatCount(range->nan) + " NaN");
        if (range->inf > 0)
            parts.push_back(formatCount(range->inf) + " infinite");
        return escaped(join(parts, ", "));
    }

    [[nodiscard]] QString describeValue(ValueId id) const {
        const ValueType& type = m_model.values[id].type;
        const QString range = describeRange(id);
        return linkTo(id) + "<br>" + m_html.faint(escaped(describeType(type) + ", " + describeShape(type.shape))) +
               (range.isEmpty() ? "" : "<br>" + range);
    }

    template <typename Id, typename Describe>
    void writeList(const QString& heading, const std::vector<Id>& ids, Describe describe) {
        if (!ids.empty())
            m_html.heading(heading);
        for (const Id id : ids | std::views::take(mostListed))
            m_html.paragraph(describe(id));
        if (ids.size() > mostListed)
            m_html.paragraph(m_html.faint(escaped(formatted("and {} more", formatCount(ids.size() - mostListed)))));
    }

    void writeNodeList(const QString& heading, const std::vector<NodeId>& nodes) {
        writeList(heading, nodes, [this](NodeId node) { return linkTo(node); });
    }

    void writeCosts(const OutlineCosts& costs, ItemId item) {
        const ItemCost& cost = costs.ofItem[item];
        const double total = costs.ofItem[rootItem].seconds;
        m_html.row("Parameters", escaped(formatBrief(static_cast<double>(cost.parameters))));
        m_html.row("FLOPs", escaped(formatBrief(cost.operations)));
        if (total > 0)
            m_html.row("Estimated time",
                       escaped(formatted("{}, {:.0f}%", formatSeconds(cost.seconds), 100 * cost.seconds / total)));
        m_html.paragraph(m_html.faint(escaped("For " + costs.basis + '.')));
    }

    void writeItems(const Selected& selected) {
        const Outline& outline = *m_analysis.outline;
        std::vector<NodeId> nodes = selected.nodes;
        if (nodes.empty())
            for (const ItemId item : selected.items)
                std::ranges::copy(outline.nodesIn(item), std::back_inserter(nodes));
        if (selected.items.size() == 1 && selected.nodes.empty()) {
            const Item& item = outline.items[selected.items.front()];
            const ItemFacts& facts = (*m_analysis.facts)[selected.items.front()];
            if (item.scope != none<ScopeId>)
                m_html.paragraph(m_html.faint(escaped(asTrail(m_plan.subject->scopes.scopes[item.scope].path))), 0);
            writePeak(facts.peak);
            if (!item.detail.empty())
                m_html.row("Class", escaped(item.detail));
            m_html.row("Nodes", escaped(formatCount(facts.nodes)));
            if (facts.kept > 0)
                m_html.row("Kept in float32", escaped(formatCount(facts.kept)));
            if (facts.breaking > 0)
                m_html.row("Will break", escaped(formatCount(facts.breaking)));
            if (facts.fallbacks > 0)
                m_html.row("Fall back to the CPU", escaped(formatCount(facts.fallbacks)));
            if (m_extras.costs)
                writeCosts(*m_extras.costs, selected.items.front());
        }
        std::erase_if(nodes, [&](NodeId node) {
            return !m_plan.risks.ofNode[node].blocks || m_model.nodes[node].is("Constant");
        });
        if (!nodes.empty() && startSection("Nodes at risk"))
            writeNodeList(toQt(countOf(nodes.size(), "node")), nodes);
    }

    /// A heading that opens and closes. Returns whether its content should follow.
    bool startSection(const QString& name) {
        const bool isOpen = m_extras.openSections.contains(name);
        m_html.paragraph(Html::link("section:" + name, (isOpen ? "▾ " : "▸ ") + name), gridStep);
        return isOpen;
    }

    void writePeak(float peak) {
        if (peak > 0)
            m_html.paragraph("Peak <b>" + escaped(formatBrief(peak)) + "</b>, " +
                             escaped(describeAgainstLimit(peak, m_plan.half->limit)));
    }

    void writeNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        m_html.paragraph(m_html.faint(escaped(asTrail(node.id))), 0);
        if (const ItemId item = m_analysis.outline->itemOf[id]; m_analysis.outline->items[item].node == id)
            writePeak((*m_analysis.facts)[item].peak);
        writeDecision(id);
        writeJumps();
        writeObservations(id);
        if (startSection("Placement"))
            writePlacement(id);
        if (startSection("Tensors")) {
            writeSlots(id, Side::Input);
            writeSlots(id, Side::Output);
        }
        if (const auto attributes = describeAttributes(m_model, node);
            !attributes.empty() && startSection("Attributes"))
            for (const auto& [name, value] : attributes)
                m_html.row(escaped(name), escaped(value));
        std::vector<NodeId> folded = m_analysis.outline->items[m_analysis.outline->itemOf[id]].folded;
        std::erase_if(folded, [&](NodeId other) { return other == id || m_model.nodes[other].is("Constant"); });
        if (!folded.empty() && startSection("Shape arithmetic"))
            writeNodeList("Folded into this box", folded);
        if (const std::string_view text = trimmed(documentationOf(node));
            !text.empty() && startSection("Documentation")) {
            m_html.paragraph(m_html.faint(escaped(
                formatted("{} {}, opset {}", printable(node.domain), printable(node.op), versionOf(node.schema)))));
            m_html.paragraph("<span style='white-space:pre-wrap'>" + escaped(text) + "</span>");
        }
    }

    /// What the export does with it, which after a fusion or a rescaling is not what the source alone would need.
    void writeDecision(NodeId id) {
        const Plan& exported = *m_analysis.exportedPlan();
        NodeId counterpart = id;
        if (&exported != &m_plan) {
            const Lineage& lineage = m_analysis.conversion->result->fromSource;
            const auto all = exported.nodes.ids();
            const auto found = std::ranges::find_if(
                all, [&](NodeId made) { return std::ranges::count(lineage.originOf(made).members, id) > 0; });
            counterpart = found == all.end() ? none<NodeId> : *found;
        }
        if (counterpart == none<NodeId> || exported.nodes[counterpart].isRemoved()) {
            m_html.paragraph("<b>The export does without it.</b>", gridStep);
        } else {
            const NodePlan& decision = exported.nodes[counterpart];
            const std::string_view op = exported.model().nodes[counterpart].op;
            QString heading =
                decision.precision == Precision::Other ? "Unchanged" : "Runs in " + nameOf(decision.precision);
            if (op != m_model.nodes[id].op)
                heading += ", as a part of " + escaped(printable(op));
            m_html.paragraph("<b>" + heading + ".</b> " + sentence(explain(exported, counterpart)).toHtmlEscaped(),
                             gridStep);
        }
        const Risk& risk = m_plan.risks.ofNode[id];
        const bool isCured = counterpart == none<NodeId> || !exported.risks.ofNode[counterpart].blocks;
        const bool isKept = counterpart != none<NodeId> && exported.nodes[counterpart].cause == Cause::Risk;
        if (risk.blocks && !isKept)
            m_html.paragraph((isCured ? "In the source: " : "At risk: ") + escaped(explain(m_model, m_plan.risks, id)) +
                             '.');
        if (risk.origin != none<NodeId> && risk.origin != id)
            m_html.row("Starts at", linkTo(risk.origin));
        if (const auto& run = m_analysis.ranges->run; run && run->neverRan.contains(m_model.nodes[id].id))
            m_html.paragraph("It never ran: no sample took its branch.");
    }

    void writeJumps() {
        if (!m_extras.jumps.empty())
            m_html.heading("Why it is so large");
        for (const Jump& jump : m_extras.jumps)
            m_html.paragraph(Html::link(QString("source:%1").arg(static_cast<std::uint32_t>(jump.maker)),
                                        escaped(asTrail(jump.module))) +
                             escaped(formatted(" {}, to {}", jump.describeFactor(), formatBrief(jump.after))));
    }

    void writePlacement(NodeId id) {
        const Placement& placement = *m_analysis.placement;
        const Site site = placement.sites[id];
        if (site == Site::Constant || site == Site::Removed)
            return;
        const QString gpu = toQt(placement.gpu->title);
        QString heading = "Predicted to run on " + (isOnCpu(site) ? "the CPU" : gpu);
        if (site == Site::Unrunnable)
            heading = "Nothing can run it";
        else if (site == Site::Folded)
            heading = "Predicted not to run";
        const QString legality = (placement.isLegal(id) ? " It is legal on " : " It is not legal on ") + gpu + '.';
        m_html.paragraph("<b>" + heading + "</b><br>" + sentence(explain(placement, id)).toHtmlEscaped() +
                             (isOnGpu(site) || site == Site::Folded ? "" : legality),
                         10);
    }

    void writeObservations(NodeId id) {
        const Measurement* measured = m_analysis.observed.measurement.get();
        if (measured && measured->givesTimesAlone && measured->seconds[id] > 0)
            m_html.row("Measured", escaped(formatted("{} in a run on {}", formatSeconds(measured->seconds[id]),
                                                     measured->gpu->title)));
        if (measured && measured->devices[id] != Device::Automatic)
            m_html.row("Measured",
                       (measured->devices[id] == Device::Cpu ? "on the CPU" : "on " + toQt(measured->gpu->title)) +
                           escaped(measured->seconds.empty() ? "" : ", " + formatSeconds(measured->seconds[id])));
        if (const Verdict* verdict = m_analysis.observed.verdict.get(); verdict && verdict->nodes[id].isKnown())
            m_html.row("Error", escaped(formatted("{:.2g}, of which it adds {:.2g}", verdict->nodes[id].error,
                                                  verdict->nodes[id].growth)));
    }

    void writeProfile(const TensorProfile& tensor) {
        for (const Extents& extents : tensor.shapes) {
            Shape shape;
            std::ranges::transform(extents, std::back_inserter(shape), [](std::int64_t size) { return Dim{size}; });
            m_html.row(&extents == tensor.largestShape() ? "Seen as" : "", escaped(describeShape(shape)));
        }
        if (std::isfinite(tensor.range.smallest))
            m_html.row("Smallest", escaped(formatNumber(tensor.range.smallest)));
        if (!tensor.peakSample.empty())
            m_html.row("Peak in", escaped(tensor.peakSample));
    }

    void writeSlots(NodeId id, Side side) {
        const Node& node = m_model.nodes[id];
        const std::vector<ValueId>& values = side == Side::Input ? node.inputs : node.outputs;
        std::vector<std::size_t> given;
        std::ranges::copy_if(std::views::iota(std::size_t{0}, values.size()), std::back_inserter(given),
                             [&](std::size_t slot) { return values[slot] != none<ValueId>; });
        writeList(side == Side::Input ? "Inputs" : "Outputs", given, [&](std::size_t slot) {
            const bool isCast = side == Side::Input && m_plan.castsInput(id, slot);
            return m_html.faint(escaped(SlotRule(node, side, slot).name())) + ' ' + describeValue(values[slot]) +
                   (isCast ? m_html.faint("<br>cast to " + nameOf(m_plan.wanted(id, slot)) + " on the way in") : "");
        });
    }

    void writeValue(ValueId id) {
        const Value& value = m_model.values[id];
        m_html.paragraph(m_html.faint(escaped(value.id)), 0);
        m_html.row("Type", escaped(describeType(value.type)));
        m_html.row("Shape", escaped(describeShape(value.type.shape)));
        if (const QString range = describeRange(id); !range.isEmpty())
            m_html.row("Range", range);
        if (const auto& tensor = m_analysis.ranges->tensors[id])
            writeProfile(*tensor);
        if (const ValuePlan& planned = m_plan.values[m_plan.values[id].origin]; planned.made != Precision::Other)
            m_html.row("Planned", planned.otherIn == none<GraphId>
                                      ? nameOf(planned.made)
                                      : nameOf(planned.made) +
                                            (planned.hasCast() ? ", with a Cast" : " and " + nameOf(Precision::Half)));
        if (value.constant)
            writeConstant(id);
        if (value.producer != none<NodeId>)
            writeNodeList("Made by", {value.producer});
        std::vector<NodeId> users;
        std::ranges::transform(value.uses, std::back_inserter(users), &Use::node);
        writeNodeList("Used by", users);
    }

    void writeConstant(ValueId id) {
        if (const std::string elements = describeElements(m_model, *m_model.values[id].constant); !elements.empty())
            m_html.row("Values", escaped(elements));
        m_html.paragraph(Html::link("save", "Save as .npy…"), gridStep);
        if (!m_extras.statistics) {
            m_html.paragraph(
                m_extras.isMeasuring ? "Reading…" : Html::link("statistics", "Read its values and statistics"), 8);
        } else if (const Result<WeightStatistics>& statistics = *m_extras.statistics) {
            m_html.row("Starts with", escaped(describeNumbers(statistics->first)));
            if (statistics->finite > 0) {
                m_html.row("Range", escaped(formatNumber(statistics->min) + " to " + formatNumber(statistics->max)));
                m_html.row("Mean", escaped(formatNumber(statistics->mean)));
                m_html.row("Deviation", escaped(formatNumber(statistics->deviation)));
            }
            m_html.row("Zeros", escaped(formatCount(statistics->zeros)));
            m_html.row("Not finite", escaped(formatCount(statistics->nonFinite)));
        } else {
            m_html.paragraph(sentence(statistics.error().message).toHtmlEscaped(), 8);
        }
    }

    const Analysis& m_analysis;
    const Plan& m_plan;
    const Model& m_model;
    const PageExtras& m_extras;
    Html m_html;
};

} // namespace

QString titleOf(const Analysis& analysis, const Selected& selected) {
    const Model& model = analysis.plan->model();
    if (selected.value != none<ValueId>)
        return model.values[selected.value].constant ? "Weight" : "Tensor";
    if (selected.nodes.size() == 1)
        return toQt(printable(model.nodes[selected.nodes.front()].op));
    if (!selected.nodes.empty())
        return toQt(countOf(selected.nodes.size(), "node"));
    if (selected.items.size() == 1)
        return titleOf(analysis.outline->items[selected.items.front()]);
    return toQt(countOf(selected.items.size(), "item"));
}

QString describeSelection(const Analysis& analysis, const Selected& selected, const PageExtras& extras,
                          const QPalette& palette) {
    return PageWriter(analysis, extras, palette).write(selected);
}

} // namespace halfscope::ui
