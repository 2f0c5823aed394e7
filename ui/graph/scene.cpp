#include "ui/graph/scene.h"

#include <QPolygonF>

#include <cmath>

namespace halfscope::ui {
namespace {

double distanceTo(const QPainterPath& path, QPointF point) {
    double least = HUGE_VAL;
    for (const QPolygonF& line : path.toSubpathPolygons()) {
        for (qsizetype index = 1; index < line.size(); ++index) {
            const QPointF along = line[index] - line[index - 1];
            const double share =
                QPointF::dotProduct(point - line[index - 1], along) / std::max(QPointF::dotProduct(along, along), 1e-9);
            least = std::min(least, QLineF(point, line[index - 1] + along * std::clamp(share, 0.0, 1.0)).length());
        }
    }
    return least;
}

/// Boxes that are straight above or below each other are the nearest.
double effortBetween(const QRectF& from, const QRectF& to) {
    return std::abs(to.center().x() - from.center().x()) +
           (4 * std::max({0.0, to.top() - from.bottom(), from.top() - to.bottom()}));
}

std::vector<ItemId> siblingsToward(const Scene& scene, ItemId id, QPoint direction) {
    const Item& item = scene.outline->items[id];
    const Item& group = scene.outline->items[item.parent];
    std::vector<ItemId> found;
    if (direction.y() == 0) {
        std::ranges::copy_if(group.children, std::back_inserter(found), [&](ItemId sibling) {
            return (scene.boxes[sibling].rect.center().x() - scene.boxes[id].rect.center().x()) * direction.x() > 1;
        });
        return found;
    }
    const bool followsFlow = direction.y() > 0;
    for (const Link& link : group.links) {
        const ItemId other = group.children[followsFlow ? link.to : link.from];
        const bool isSkip = scene.outline->items[group.children[link.from]].arm == Arm::Down &&
                            scene.outline->items[group.children[link.to]].arm == Arm::Up;
        if ((followsFlow ? link.from : link.to) == item.position && !isSkip)
            found.push_back(other);
    }
    return found;
}

} // namespace

QRectF Scene::extentOf(ItemId item) const {
    const Box& box = boxes[item];
    if (box.beside == none<ItemId>)
        return box.rect;
    return box.rect | boxes[box.beside].rect.adjusted(0, -BoxStyle::leadLength, 0, BoxStyle::leadLength);
}

QRectF Scene::cellOf(ItemId layer) const {
    const Item& item = outline->items[layer];
    const QRectF& stack = boxes[item.parent].rect;
    const double pitch =
        (stack.width() - (2 * BoxStyle::padding)) / static_cast<double>(outline->items[item.parent].repeats);
    return {stack.left() + BoxStyle::padding + (pitch * item.position),
            stack.top() + BoxStyle::verticalPadding + BoxStyle::titleHeight + 4, pitch, BoxStyle::cellHeight};
}

ItemId Scene::shownFor(ItemId item) const {
    while (boxes[item].form == Form::Hidden)
        item = outline->items[item].parent;
    return item;
}

ItemId Scene::itemAt(QPointF point) const {
    ItemId found = rootItem;
    while (isOpen(found) || boxes[found].form == Form::Stack) {
        const std::vector<ItemId>& children = outline->items[found].children;
        const bool isOnStack = !isOpen(found) && boxes[found].rect.contains(point);
        const auto hit = std::ranges::find_if(
            children, [&](ItemId child) { return (isOnStack ? cellOf(child) : extentOf(child)).contains(point); });
        if (hit == children.end())
            return isOpen(found) || isOnStack ? found : outline->items[found].parent;
        found = *hit;
    }
    return found;
}

const Connection* Scene::connectionAt(QPointF point, double reach) const {
    const ItemId item = itemAt(point);
    // A pin sticks out of its box's top.
    for (const ItemId each : {item, itemAt(point + QPointF(0, BoxStyle::verticalPadding))})
        for (const Stub& stub : boxes[each].stubs)
            if (stub.rect.translated(boxes[each].rect.topLeft()).adjusted(-1, -1, 1, 1).contains(point))
                return &stub.connection;
    const bool isOnHeader = item != rootItem && point.y() < boxes[item].rect.top() + BoxStyle::headerHeight;
    if (!isOpen(item) || isOnHeader)
        return nullptr;
    const Connection* nearest = nullptr;
    for (const Wire& wire : wires) {
        if (!wire.bounds.adjusted(-reach, -reach, reach, reach).contains(point))
            continue;
        if (const double distance = distanceTo(wire.path, point); distance < reach) {
            reach = distance;
            nearest = &wire.connection;
        }
    }
    return nearest;
}

std::vector<Connection> Scene::connectionsOf(ItemId item, bool entering) const {
    std::vector<Connection> found;
    const auto consider = [&](const Connection& each) {
        const auto [here, there] = entering ? std::pair(each.to, each.from) : std::pair(each.from, each.to);
        const bool isPin = entering && here == item && there == item;
        if (isPin || (outline->contains(item, here) && !outline->contains(item, there)))
            found.push_back(each);
    };
    for (const Wire& wire : wires)
        consider(wire.connection);
    for (const Stub& stub : boxes[item].stubs)
        consider(stub.connection);
    return found;
}

std::vector<ItemId> Scene::itemsIn(const QRectF& area) const {
    std::vector<ItemId> found;
    for (std::vector<ItemId> open = outline->items[rootItem].children; !open.empty();) {
        const ItemId item = open.back();
        open.pop_back();
        if (boxes[item].beside != none<ItemId> && !area.intersects(boxes[item].rect))
            open.push_back(boxes[item].beside);
        if (!area.intersects(boxes[item].rect))
            continue;
        if (!isOpen(item) || area.contains(boxes[item].rect))
            found.push_back(item);
        else
            open.insert(open.end(), outline->items[item].children.begin(), outline->items[item].children.end());
    }
    return found;
}

ItemId Scene::neighbour(ItemId from, QPoint direction) const {
    const Item& start = outline->items[from];
    if (boxes[from].form == Form::Stack && direction.x() > 0)
        return start.children.front();
    if (from != rootItem && boxes[start.parent].form == Form::Stack && direction.x() != 0) {
        const std::vector<ItemId>& layers = outline->items[start.parent].children;
        const std::size_t next = start.position + static_cast<std::size_t>(direction.x());
        return next < layers.size() ? layers[next] : start.parent;
    }
    // From here on, down means with the flow.
    if (boxes[from].flowsUp)
        direction.ry() *= -1;
    if (direction.y() > 0 && isOpen(from) && !start.children.empty())
        return *std::ranges::find_if(start.children, [&](ItemId child) {
            return !outline->items[child].isBundle || child == start.children.back();
        });
    // At a group's end, the edge to follow is the group's own.
    for (ItemId item = from; item != rootItem; item = outline->items[item].parent) {
        const ItemId parent = outline->items[item].parent;
        if (const auto candidates = siblingsToward(*this, item, direction); !candidates.empty())
            return std::ranges::min(candidates, {},
                                    [&](ItemId each) { return effortBetween(boxes[from].rect, boxes[each].rect); });
        if (direction.y() < 0 && parent != rootItem)
            return parent;
    }
    return from;
}

} // namespace halfscope::ui
