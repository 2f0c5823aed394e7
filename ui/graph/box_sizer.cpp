#include "ui/graph/box_sizer.h"

#include <cmath>

namespace halfscope::ui {
namespace {

/// Widths come in steps, so that like groups ask for the same layout.
constexpr double widthStep = 16;
constexpr double narrowestNode = 128;
constexpr double narrowestGroup = 192;
constexpr double widestTitle = 250;
/// A longer second line or stub is cut short rather than widen its box.
constexpr double widestDetail = 150;
constexpr std::size_t mostStubs = 4;

/// One for each name. A name that both enters and leaves, as a cache does, has one for both.
std::vector<Stub> namedStubsOf(const Scene& scene, ItemId id) {
    const Item& item = scene.outline->items[id];
    std::vector<Stub> stubs;
    std::vector<std::string_view> names;
    const auto add = [&](ValueId value, bool enters) {
        const StubTensor& tensor = scene.outline->stubs.at(value);
        const auto index = static_cast<std::size_t>(std::ranges::find(names, tensor.name) - names.begin());
        const QString name = toQt(tensor.name);
        if (index == names.size()) {
            names.emplace_back(tensor.name);
            const Connection ends{enters ? scene.shownFor(tensor.from) : id,
                                  enters ? id : scene.shownFor(tensor.firstReader)};
            const QString leaving = tensor.name == item.label ? "to many nodes →" : name + " →";
            stubs.push_back({ends, enters ? "→ " + name : leaving});
        } else if (!enters && stubs[index].connection.to == id) {
            stubs[index].text = "↔ " + name;
        }
        stubs[index].connection.values.push_back(value);
    };
    for (const ValueId value : item.stubsIn)
        add(value, true);
    for (const ValueId value : item.stubsOut)
        add(value, false);
    if (stubs.size() > mostStubs) {
        Stub& rest = stubs[mostStubs - 1];
        rest.text = QString("+%1").arg(stubs.size() - mostStubs + 1);
        for (const Stub& stub : stubs | std::views::drop(mostStubs))
            std::ranges::copy(stub.connection.values, std::back_inserter(rest.connection.values));
        stubs.resize(mostStubs);
    }
    return stubs;
}

void addPins(Scene::Box& box, const Item& item, ItemId id) {
    constexpr QSizeF pin(6, 6);
    constexpr double pitch = 10;
    double left = BoxStyle::padding;
    for (const ValueId operand : item.operands | std::views::take(mostStubs))
        box.stubs.push_back(
            {{id, id, {operand}}, {}, {QPointF(std::exchange(left, left + pitch), -pin.height() / 2), pin}});
}

double cellsWidth(std::size_t count) {
    constexpr double usualWidth = 380;
    const auto cells = static_cast<double>(count);
    return cells * std::clamp(usualWidth / cells, 5.0, 26.0);
}

} // namespace

double BoxSizer::TextWidths::of(const QString& text) {
    double& width = m_widths[text];
    if (width == 0)
        width = m_metrics.horizontalAdvance(text.left(80));
    return width;
}

double BoxSizer::titleRoom(const Item& item) {
    return BoxStyle::padding + (item.isGroup() ? BoxStyle::chevronWidth : 0) +
           std::min(m_titles.of(titleOf(item)), widestTitle);
}

void BoxSizer::measure(Scene& scene, ItemId id) {
    constexpr double stubPadding = 5;
    constexpr double stubGap = 4;
    const Item& item = scene.outline->items[id];
    Scene::Box& box = scene.boxes[id];
    double width = titleRoom(item) + (item.isEnd() ? 0 : BoxStyle::badgeWidth);
    double height = BoxStyle::verticalPadding + BoxStyle::titleHeight;
    if (box.form == Scene::Form::Stack) {
        width = std::max(width, BoxStyle::padding + cellsWidth(item.repeats));
        height += BoxStyle::cellRowHeight;
    }
    if (item.kind == Item::Kind::Node)
        width = std::max(width, BoxStyle::padding + std::min(m_details.of(toQt(item.detail)), widestDetail));
    if (item.kind != Item::Kind::Node || !item.detail.empty())
        height += BoxStyle::lineHeight;

    if (!item.isBundle)
        box.stubs = namedStubsOf(scene, id);
    double left = BoxStyle::padding - 2;
    for (Stub& stub : box.stubs) {
        stub.rect = {left, height + 3, std::ceil(std::min(m_stubs.of(stub.text), widestDetail)) + (2 * stubPadding),
                     BoxStyle::stubRowHeight - 5};
        left = stub.rect.right() + stubGap;
        width = std::max(width, stub.rect.right() - 2);
    }
    height += box.stubs.empty() ? 0 : BoxStyle::stubRowHeight;
    addPins(box, item, id);
    width = std::ceil((width + BoxStyle::padding) / widthStep) * widthStep;
    box.rect.setSize(
        {std::max(width, item.isGroup() ? narrowestGroup : narrowestNode), height + BoxStyle::verticalPadding});
}

} // namespace halfscope::ui
