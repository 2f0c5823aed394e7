#include "ui/compare/view_link.h"

#include "ui/graph/opening.h"

#include <QScopedValueRollback>

namespace halfscope::ui {
namespace {

/// The closed groups and the nodes that touch an area.
std::vector<ItemId> boxesIn(const Scene& scene, const QRectF& area) {
    std::vector<ItemId> boxes;
    for (std::vector<ItemId> open{rootItem}; !open.empty();) {
        const ItemId group = open.back();
        open.pop_back();
        for (const ItemId child : scene.outline->items[group].children) {
            if (scene.boxes[child].rect.intersects(area))
                (scene.isOpen(child) ? open : boxes).push_back(child);
            if (scene.boxes[child].beside != none<ItemId>)
                open.push_back(scene.boxes[child].beside);
        }
    }
    return boxes;
}

} // namespace

ViewLink::ViewLink(GraphView& left, GraphView& right, QObject* parent) : QObject(parent), m_views{&left, &right} {
    for (const std::size_t side : {0U, 1U}) {
        connect(&m_views[side]->document().selection(), &Selection::changed, this,
                [this, side](Selection::Reveal reveal) { onSelectionChanged(side, reveal); });
        connect(m_views[side], &GraphView::sceneChanged, this, [this, side] { onSceneChanged(side); });
        connect(m_views[side], &GraphView::cameraMoved, this, [this, side] { onCameraMoved(side); });
    }
}

void ViewLink::setComparison(ComparisonPtr comparison) {
    const bool isOfNewGraphs = !m_comparison || m_comparison->outlines != comparison->outlines;
    m_comparison = std::move(comparison);
    if (!isOfNewGraphs)
        return;
    // The right side's first layout may still come, and must not move the left.
    m_leader = 0;
    m_awaitsLayout = !m_views[1]->scene();
    follow();
}

void ViewLink::setLinked(bool isLinked) {
    m_isLinked = isLinked;
    follow();
}

bool ViewLink::isCurrent() const {
    return m_comparison && m_comparison->outlines[0] == m_views[0]->document().analysis().outline &&
           m_comparison->outlines[1] == m_views[1]->document().analysis().outline;
}

void ViewLink::onSelectionChanged(std::size_t side, Selection::Reveal reveal) {
    if (m_isFollowing || !isCurrent())
        return;
    const QScopedValueRollback following(m_isFollowing, true);
    m_awaitsLayout = m_awaitsLayout && m_leader == side;
    m_leader = side;
    const Selected& selected = m_views[side]->document().selection().current();
    Selection& other = m_views[1 - side]->document().selection();
    const Selection::Reveal byItself = m_isLinked ? Selection::Reveal::No : reveal;
    const auto linked = [](const auto& ids, const auto& links) {
        std::vector<std::ranges::range_value_t<decltype(ids)>> found;
        for (const auto id : ids)
            if (links[id] != none<std::remove_const_t<decltype(id)>>)
                found.push_back(links[id]);
        sortUnique(found);
        return found;
    };
    if (selected.nodes.empty())
        other.selectItems(linked(selected.items, m_comparison->links[side].items), byItself);
    else
        other.selectNodes(linked(selected.nodes, m_comparison->links[side].nodes), byItself);
    m_revealsSelection = m_isLinked && reveal == Selection::Reveal::Yes;
    if (m_revealsSelection)
        follow();
}

void ViewLink::onSceneChanged(std::size_t side) {
    if (side != m_leader && std::exchange(m_awaitsLayout, false)) {
        follow();
        return;
    }
    m_leader = side;
    follow();
}

void ViewLink::onCameraMoved(std::size_t side) {
    const bool isResized = std::exchange(m_sizes[side], m_views[side]->size()) != m_views[side]->size();
    if (m_isFollowing || (side != m_leader && m_awaitsLayout))
        return;
    if (side != m_leader && !isResized) {
        // Following is not quite the same both ways, and the side that led must not jump.
        m_leader = side;
        m_shift = m_views[1 - side]->visibleArea().center() - m_followedTo;
        m_lag = m_shift -
                shiftAt(m_views[side]->visibleArea().translated(m_followedTo - m_views[side]->visibleArea().center()));
    }
    constexpr double lagKept = 0.95;
    m_lag *= lagKept;
    followCamera();
}

void ViewLink::follow() {
    m_lag = {};
    followExpansion();
    followCamera();
}

void ViewLink::followExpansion() {
    GraphView& follower = *m_views[1 - m_leader];
    if (!m_isLinked || !isCurrent() || !follower.scene())
        return;
    const Outline& outline = *m_comparison->outlines[1 - m_leader];
    const Outline& led = *m_comparison->outlines[m_leader];
    const ItemLinks& links = m_comparison->links[1 - m_leader];
    Expansion expansion = follower.expansion();
    for (const ItemId item : outline.items.ids())
        if (const ItemId pair = links.items[item];
            outline.items[item].isGroup() && pair != none<ItemId> && led.items[pair].isGroup())
            expansion[item] = m_views[m_leader]->expansion()[pair];

    const std::vector<ItemId>& selected = follower.document().selection().current().items;
    if (m_revealsSelection && !selected.empty())
        openPathTo(outline, selected.front(), expansion);
    // The leader's own layout follows a reveal, and must not close what was opened for it.
    m_revealsSelection = m_revealsSelection && !m_views[m_leader]->isSettled();

    if (!std::ranges::equal(expansion, follower.expansion())) {
        m_awaitsLayout = true;
        follower.setExpansion(std::move(expansion));
    }
}

QPointF ViewLink::shiftAt(const QRectF& area) const {
    const GraphView& leader = *m_views[m_leader];
    const Scene* followed = m_views[1 - m_leader]->scene();
    if (!isCurrent() || !leader.scene() || !followed)
        return m_shift;
    // The layouts differ, so each box in sight asks for its own shift. Those near the middle, and the selected one,
    // count most. A mean changes smoothly as the camera moves, where the nearest box's shift would jump.
    constexpr double nearby = 60;
    constexpr double weightOfSelected = 1000;
    const std::vector<ItemId>& selected = leader.document().selection().current().items;
    QPointF sum;
    double weights = 0;
    for (const ItemId item : boxesIn(*leader.scene(), area)) {
        const ItemId pair = m_comparison->links[m_leader].items[item];
        if (pair == none<ItemId>)
            continue;
        const QPointF centre = leader.scene()->boxes[item].rect.center();
        const double distance = QLineF(centre, area.center()).length() * leader.camera().zoom;
        const bool isSelected = !selected.empty() && selected.front() == item;
        const double weight = (isSelected ? weightOfSelected : 1) * std::pow(nearby / (nearby + distance), 4);
        sum += weight * (followed->boxes[followed->shownFor(pair)].rect.center() - centre);
        weights += weight;
    }
    return weights > 0 ? sum / weights : m_shift;
}

void ViewLink::followCamera() {
    const GraphView& leader = *m_views[m_leader];
    GraphView& follower = *m_views[1 - m_leader];
    if (!m_isLinked || !isCurrent() || !leader.scene() || !follower.scene())
        return;
    m_shift = shiftAt(leader.visibleArea());
    Camera camera = leader.camera();
    camera.pin(leader.visibleArea().center() + m_shift + m_lag, QRectF(follower.rect()).center());
    const QScopedValueRollback following(m_isFollowing, true);
    follower.setCamera(camera);
    m_followedTo = follower.visibleArea().center();
}

} // namespace halfscope::ui
