#include "ui/graph/captions.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"

namespace halfscope::ui {
namespace {

QString describeBundle(const Outline& outline, const Item& bundle) {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    for (std::vector<ItemId> open = bundle.children; !open.empty();) {
        const Item& item = outline.items[open.back()];
        open.pop_back();
        open.insert(open.end(), item.children.begin(), item.children.end());
        inputs += item.kind == Item::Kind::Input ? 1 : 0;
        outputs += item.kind == Item::Kind::Output ? 1 : 0;
    }
    QStringList parts;
    if (inputs > 0)
        parts << toQt(countOf(inputs, "input"));
    if (outputs > 0)
        parts << toQt(countOf(outputs, "output"));
    return parts.join(" · ");
}

/// "rises ×230 in layers.11", for the layer whose result outgrows the one before the most. Empty if none stands out.
QString describeJump(const Look& look, const Item& stack) {
    constexpr float leastJump = 5;
    float largest = leastJump;
    ItemId culprit = none<ItemId>;
    for (std::size_t index = 1; index < stack.children.size(); ++index) {
        const float before = look.factsOf(stack.children[index - 1]).handedOn;
        if (const float after = look.factsOf(stack.children[index]).handedOn; before > 0 && after / before > largest) {
            largest = after / before;
            culprit = stack.children[index];
        }
    }
    if (culprit == none<ItemId>)
        return {};
    return toQt(formatted("×{} in {}", formatBrief(std::round(largest)), look.scene.outline->items[culprit].label));
}

QString describePeak(const Look& look, const QString& what, float peak) {
    return what +
           toQt(formatted(" {}: {}", formatBrief(peak), describeAgainstLimit(peak, look.analysis.plan->half->limit)));
}

QString nameOf(const Look& look, ItemId id) {
    const Item& item = look.scene.outline->items[id];
    return item.node == none<NodeId> ? titleOf(item) : toQt(asTrail(look.analysis.plan->model().nodes[item.node].id));
}

QString describeFate(const Look& look, ItemId id) {
    const Item& item = look.scene.outline->items[id];
    const ItemFacts& facts = look.factsOf(id);
    const Plan& plan = *look.analysis.plan;
    if (facts.breaking > 0 && item.isGroup())
        return toQt(countOf(facts.breaking, "node")) + " will break in this plan.";
    if (item.node == none<NodeId>)
        return {};
    if (facts.breaking > 0)
        return ("It will break in this plan. " + sentence(explain(plan.model(), plan.risks, item.node))).trimmed();
    if (plan.nodes[item.node].isBlocked() && facts.kept == 0)
        return "As it is, it would need float32. In the export it does not.";
    return sentence(explain(plan, item.node));
}

} // namespace

QString summaryOf(const ItemFacts& facts) {
    std::string summary = countOf(facts.nodes, "node");
    if (facts.breaking > 0)
        summary += formatted(" · {} will break", formatCount(facts.breaking));
    else if (facts.kept > 0)
        summary += formatted(" · {} in float32", formatCount(facts.kept));
    return toQt(summary);
}

QString sizeOf(const Look& look, ValueId value) {
    const std::optional<TensorProfile>& seen = look.analysis.ranges->tensors[value];
    const ValueType& type = look.analysis.plan->model().values[value].type;
    Extents extents;
    if (seen && seen->largestShape())
        extents = *seen->largestShape();
    else if (type.elementCount())
        std::ranges::transform(*type.shape, std::back_inserter(extents), &Dim::size);
    else if (look.work && look.work->shapes[value])
        extents = *look.work->shapes[value];
    else
        return {};
    QStringList sizes;
    for (const std::int64_t extent : extents)
        sizes << QString::number(extent);
    return sizes.isEmpty() ? "scalar" : sizes.join("×");
}

QString labelOf(const Look& look, const Connection& connection) {
    return connection.values.size() == 1 ? sizeOf(look, connection.values.front())
                                         : toQt(countOf(connection.values.size(), "tensor"));
}

QString detailOf(const Look& look, ItemId id) {
    const Item& item = look.scene.outline->items[id];
    if (item.value != none<ValueId>) {
        const QString size = sizeOf(look, item.value);
        return size.isEmpty() ? toQt(describeType(look.analysis.plan->model().values[item.value].type)) : size;
    }
    if (!item.isGroup())
        return toQt(item.detail);
    if (item.isBundle)
        return describeBundle(*look.scene.outline, item);
    if (const ItemMark mark = look.marks ? (*look.marks)[id] : ItemMark(); mark.swatch)
        return toQt(formatCount(mark.count)) + ' ' + mark.swatch->name.toLower();
    const QString jump = item.isStack() && look.showsRanges() ? describeJump(look, item) : "";
    return summaryOf(look.factsOf(id)) + (jump.isEmpty() ? "" : " · " + jump);
}

QString toolTipOf(const Look& look, ItemId id) {
    const ItemFacts& facts = look.factsOf(id);
    QStringList lines{nameOf(look, id)};
    if (look.scene.outline->items[id].node == none<NodeId>)
        lines << detailOf(look, id);
    lines << describeFate(look, id);
    if (facts.peak > 0)
        lines << describePeak(look, "Peak", facts.peak);
    if (facts.handedOn > 0 && facts.handedOn < facts.peak)
        lines << describePeak(look, "Hands on", facts.handedOn);
    lines.removeAll("");
    return plainToolTip(lines.join('\n'));
}

QString toolTipOf(const Look& look, const Connection& connection) {
    constexpr std::size_t mostListed = 4;
    QStringList lines;
    if (connection.from != connection.to)
        lines << "From " + nameOf(look, connection.from) + " to " + nameOf(look, connection.to);
    for (const ValueId id : connection.values | std::views::take(mostListed)) {
        const Value& value = look.analysis.plan->model().values[id];
        QString line = toQt(asTrail(value.id) + ": " + describeType(value.type)) + ' ' + sizeOf(look, id);
        if (const Range* range = look.analysis.ranges->find(id); range && range->hasFinite())
            line += ", peak " + toQt(formatBrief(range->peak()));
        lines << line;
    }
    if (connection.values.size() > mostListed)
        lines << "and more";
    return plainToolTip(lines.join('\n'));
}

} // namespace halfscope::ui
