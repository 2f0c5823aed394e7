#include "ui/panels/inspector_pages.h"

#include "core/base/text.h"
#include "core/cost/estimate.h"
#include "core/explore/attributes.h"
#include "core/load/summary.h"
#include "core/model/model_file.h"
#include "core/placement/reasons.h"
#include "ui/graph/captions.h"
#include "ui/widgets/html.h"

namespace halfscope::ui {
namespace {

constexpr std::size_t mostListed = 24;

class PageWriter {
public:
    PageWriter(const Analysis& analysis, const PageExtras& extras, const QPalette& palette)
        : m_analysis(analysis), m_plan(*analysis.plan), m_model(m_plan.model()), m_extras(extras), m_theme(palette),
          m_html(palette) {}

    QString write(const Selected& selected) {
        if (selected.value != none<ValueId>)
            writeValue(selected.value);
        else if (selected.nodes.size() == 1)
            writeNode(selected.nodes.front());
        else if (!selected.items.empty())
            writeItems(selected);
        else
            writeModel();
        return m_html.finish();
    }

private:
    [[nodiscard]] QString nameOf(Precision precision) const {
        return toQt(halfscope::nameOf(m_plan.elementOf(precision)));
    }

    [[nodiscard]] QString linkTo(NodeId node) const {
        return Html::link(QString("node:%1").arg(static_cast<std::uint32_t>(node)), escaped(m_model.nodes[node].id));
    }
    [[nodiscard]] QString linkTo(ValueId value) const {
        return Html::link(QString("value:%1").arg(static_cast<std::uint32_t>(value)),
                          escaped(m_model.values[value].id));
    }

    [[nodiscard]] QString badge(RiskLevel level) const {
        const Swatch swatch = swatchOf(level);
        return "<b style='color:" + m_theme.ink(swatch.hue).name() + "'>" + swatch.glyph + ' ' + swatch.name + "</b>";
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

    void writeModel() {
        const Summary summary = summarize(*m_model.file);
        m_html.title(escaped(m_model.file->path().filename().string()));
        m_html.row("Nodes", escaped(formatCount(m_model.nodes.size())));
        m_html.row("Weights", escaped(formatBytes(summary.weightBytes)));
        m_html.row("Opsets", escaped(describeOpsets(summary)));
        if (!summary.producer.empty())
            m_html.row("Made by", escaped(summary.producer));
        const auto describe = [this](ValueId value) { return describeValue(value); };
        writeList("Inputs", m_model.requiredInputs(), describe);
        writeList("Outputs", m_model.graphs[mainGraph].outputs, describe);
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
            m_html.title(titleOf(item).toHtmlEscaped());
            if (item.scope != none<ScopeId>)
                m_html.row("Scope", escaped(m_plan.subject->scopes.scopes[item.scope].path));
            if (!item.detail.empty())
                m_html.row("Class", escaped(item.detail));
            m_html.row("Holds", summaryOf(facts));
            m_html.row("Planned", escaped(formatted("{} in {}, {} in float32", formatCount(facts.half),
                                                    m_plan.half->name, formatCount(facts.full))));
            m_html.row("Predicted",
                       escaped(formatted("{} on {}, {} on the CPU ({} for shapes)", formatCount(facts.onGpu),
                                         m_analysis.placement->gpu->title, formatCount(facts.onCpu),
                                         formatCount(facts.onCpu - facts.fallbacks))));
            m_html.row("Worst",
                       badge(facts.level) + (facts.peak > 0 ? ", peak " + escaped(formatNumber(facts.peak)) : ""));
        } else {
            m_html.title(
                escaped(countOf(selected.nodes.empty() ? selected.items.size() : nodes.size(), "item") + " selected"));
        }
        std::erase_if(nodes, [&](NodeId node) {
            return !m_plan.risks.ofNode[node].blocks || m_model.nodes[node].is("Constant");
        });
        writeNodeList("At risk", nodes);
    }

    void writeNode(NodeId id) {
        const Node& node = m_model.nodes[id];
        const NodePlan& decision = m_plan.nodes[id];
        m_html.title(escaped(printable(node.op)) + " " + m_html.faint(escaped(printable(node.domain))));
        m_html.paragraph(escaped(node.id));
        const QString risk = sentence(explain(m_model, m_plan.risks, id)).toHtmlEscaped();
        m_html.paragraph(badge(levelOf(m_plan, *m_analysis.ranges, id)) + (risk.isEmpty() ? "" : "<br>" + risk), 10);
        writeRiskFigures(id);
        const QString precision =
            decision.precision == Precision::Other ? "Unchanged" : "Runs in " + nameOf(decision.precision);
        const QString cause = decision.cause == Cause::Risk ? "It is blocked because of that risk."
                                                            : sentence(explain(m_plan, id)).toHtmlEscaped();
        m_html.paragraph("<b>" + (decision.isRemoved() ? "Removed" : precision) + "</b><br>" + cause, 10);

        writePlacement(id);
        writeObservations(id);
        writeSlots(id, Side::Input);
        writeSlots(id, Side::Output);
        const auto attributes = describeAttributes(m_model, node);
        if (!attributes.empty())
            m_html.heading("Attributes");
        for (const auto& [name, value] : attributes)
            m_html.row(escaped(name), escaped(value));
        std::vector<NodeId> folded = m_analysis.outline->items[m_analysis.outline->itemOf[id]].folded;
        std::erase_if(folded, [&](NodeId other) { return other == id || m_model.nodes[other].is("Constant"); });
        writeNodeList("Folded into this box", folded);

        if (const std::string_view documentation = trimmed(documentationOf(node)); !documentation.empty()) {
            m_html.heading(Html::link("documentation", QString("%1 Documentation, opset %2")
                                                           .arg(m_extras.showsDocumentation ? "▾" : "▸")
                                                           .arg(versionOf(node.schema))));
            if (m_extras.showsDocumentation)
                m_html.paragraph("<span style='white-space:pre-wrap'>" + escaped(documentation) + "</span>");
        }
    }

    void writeRiskFigures(NodeId id) {
        if (const std::optional<double> headroom = headroomOf(m_plan.risks, id))
            m_html.row("Headroom", escaped("×" + formatNumber(*headroom)));
        if (const NodeId origin = m_plan.risks.ofNode[id].origin; origin != none<NodeId> && origin != id)
            m_html.row("Starts at", linkTo(origin));
        if (const auto& run = m_analysis.ranges->run; run && run->neverRan.contains(m_model.nodes[id].id))
            m_html.paragraph("It never ran: no sample took its branch.");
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
        m_html.title(value.constant ? "Constant" : "Tensor");
        m_html.paragraph(escaped(value.id));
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
        if (!m_extras.statistics) {
            m_html.paragraph(
                m_extras.isMeasuring ? "Reading…" : Html::link("statistics", "Read its statistics and histogram"), 8);
        } else if (const Result<WeightStatistics>& statistics = *m_extras.statistics) {
            m_html.heading("Statistics");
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
    Theme m_theme;
    Html m_html;
};

} // namespace

QString describeSelection(const Analysis& analysis, const Selected& selected, const PageExtras& extras,
                          const QPalette& palette) {
    return PageWriter(analysis, extras, palette).write(selected);
}

} // namespace halfscope::ui
