#include "ui/graph/scene.h"

#include <QFontMetricsF>
#include <QHash>

#include <cmath>

namespace halfscope::ui {
namespace {

/// Widths come in steps, so that like groups ask for the same layout.
constexpr double widthStep = 16;
constexpr double narrowestGroup = 176;

class TextWidths {
public:
    explicit TextWidths(const QFont& font) : m_metrics(font) {}

    double of(const QString& text) {
        double& width = m_widths[text];
        if (width == 0)
            width = m_metrics.horizontalAdvance(text.left(80));
        return width;
    }

private:
    QFontMetricsF m_metrics;
    QHash<QString, double> m_widths;
};

class SceneBuilder {
public:
    SceneBuilder(const OutlinePtr& outline, const Expansion& expansion, const BoxStyle& style, LayoutService& layouts)
        : m_outline(*outline), m_expansion(expansion), m_layouts(layouts), m_titles(style.title),
          m_details(style.detail), m_scene{outline, IdVector<ItemId, Scene::Box>(outline->items.size())} {}

    Result<ScenePtr> run(const JobContext& job) {
        HS_TRY(measure(rootItem, job));
        place(rootItem);
        return std::make_shared<Scene>(std::move(m_scene));
    }

private:
    QSizeF closedSize(const Item& item) {
        double width =
            m_titles.of(titleOf(item)) + BoxStyle::badgeWidth + (item.isGroup() ? BoxStyle::chevronWidth : 0);
        QStringList lines = stubLinesOf(m_outline, item);
        if (item.isGroup() || !item.detail.empty())
            lines << (item.isGroup() ? "" : toQt(item.detail));
        for (const QString& line : lines)
            width = std::max(width, std::min(m_details.of(line), BoxStyle::widestDetail));
        width = std::ceil((width + (2 * BoxStyle::padding)) / widthStep) * widthStep;
        return {std::clamp(width, item.isGroup() ? narrowestGroup : 0, BoxStyle::widest),
                BoxStyle::titleHeight + (static_cast<double>(lines.size()) * BoxStyle::lineHeight) +
                    (2 * BoxStyle::verticalPadding)};
    }

    Result<> measure(ItemId id, const JobContext& job) {
        const Item& item = m_outline.items[id];
        Scene::Box& box = m_scene.boxes[id];
        box.rect.setSize(closedSize(item));
        if (!item.isGroup() || (id != rootItem && !m_expansion[id]))
            return {};
        LayoutRequest request;
        for (const ItemId child : item.children) {
            HS_TRY(measure(child, job));
            request.sizes.push_back({m_scene.boxes[child].rect.width(), m_scene.boxes[child].rect.height()});
        }
        for (const Link& link : item.links)
            request.edges.emplace_back(link.from, link.to);
        HS_TRY(job.checkpoint());
        box.inside = m_layouts.arrange(request);
        m_scene.hasFallback = m_scene.hasFallback || box.inside->isFallback;
        const QSizeF content = box.inside->size + QSizeF(2 * BoxStyle::groupMargin, 2 * BoxStyle::groupMargin);
        box.rect.setSize(
            {std::ceil(std::max(box.rect.width(), content.width())), std::ceil(content.height() + headerOf(id))});
        return {};
    }

    static double headerOf(ItemId id) {
        return id == rootItem ? 0 : BoxStyle::headerHeight - (BoxStyle::groupMargin / 2);
    }

    void place(ItemId id) {
        Scene::Box& box = m_scene.boxes[id];
        if (!box.inside)
            return;
        box.origin = {box.rect.center().x() - (box.inside->size.width() / 2),
                      box.rect.top() + headerOf(id) + BoxStyle::groupMargin};
        for (const ItemId child : m_outline.items[id].children) {
            m_scene.boxes[child].rect.moveCenter(box.origin + box.inside->centres[m_outline.items[child].position]);
            place(child);
        }
    }

    const Outline& m_outline;
    const Expansion& m_expansion;
    LayoutService& m_layouts;
    TextWidths m_titles;
    TextWidths m_details;
    Scene m_scene;
};

} // namespace

Result<ScenePtr> buildScene(const OutlinePtr& outline, const Expansion& expansion, const BoxStyle& style,
                            LayoutService& layouts, const JobContext& job) {
    return SceneBuilder(outline, expansion, style, layouts).run(job);
}

ItemId Scene::shownFor(ItemId item) const {
    while (boxes[item].rect.isNull())
        item = outline->items[item].parent;
    return item;
}

ItemId Scene::itemAt(QPointF point) const {
    ItemId found = rootItem;
    while (isOpen(found)) {
        const std::vector<ItemId>& children = outline->items[found].children;
        const auto hit =
            std::ranges::find_if(children, [&](ItemId child) { return boxes[child].rect.contains(point); });
        if (hit == children.end())
            break;
        found = *hit;
    }
    return found;
}

std::vector<ItemId> Scene::itemsIn(const QRectF& area) const {
    std::vector<ItemId> found;
    for (std::vector<ItemId> open = outline->items[rootItem].children; !open.empty();) {
        const ItemId item = open.back();
        open.pop_back();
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
    const QRectF start = boxes[from].rect;
    const auto nearest = [&](const std::vector<ItemId>& items) {
        return std::ranges::min(items, {}, [&](ItemId item) {
            const QRectF rect = boxes[item].rect;
            return std::abs(rect.center().x() - start.center().x()) +
                   (4 * std::max({0.0, rect.top() - start.bottom(), start.top() - rect.bottom()}));
        });
    };
    if (direction.y() > 0 && isOpen(from) && !outline->items[from].children.empty())
        return outline->items[from].children.front();
    // At a group's end, the edge to follow is the group's own.
    for (ItemId item = from; item != rootItem; item = outline->items[item].parent) {
        const Item& group = outline->items[outline->items[item].parent];
        std::vector<ItemId> candidates;
        if (direction.y() == 0) {
            std::ranges::copy_if(group.children, std::back_inserter(candidates), [&](ItemId sibling) {
                return sibling != item &&
                       (boxes[sibling].rect.center().x() - boxes[item].rect.center().x()) * direction.x() > 1;
            });
        } else {
            for (const Link& link : group.links)
                if ((direction.y() > 0 ? link.from : link.to) == outline->items[item].position)
                    candidates.push_back(group.children[direction.y() > 0 ? link.to : link.from]);
        }
        if (!candidates.empty())
            return nearest(candidates);
        if (direction.y() < 0 && outline->items[item].parent != rootItem)
            return outline->items[item].parent;
    }
    return from;
}

} // namespace halfscope::ui
