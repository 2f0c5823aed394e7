#include "ui/graph/graph_view.h"

#include <QPainter>
#include <QResizeEvent>

namespace halfscope::ui {
namespace {

/// Opens the groups that are all there is to see, such as "encoder" in a model that has nothing else.
Expansion openingExpansion(const Outline& outline, const OutlineFacts& facts) {
    constexpr double mostOfTheModel = 0.9;
    constexpr std::size_t fewItems = 6;
    Expansion expansion(outline.items.size());
    std::size_t shown = 0;
    for (ItemId group = rootItem; outline.items[group].isGroup() && !outline.items[group].children.empty();) {
        expansion[group] = true;
        const std::vector<ItemId>& children = outline.items[group].children;
        shown += std::ranges::count_if(children, [&](ItemId child) { return facts[child].nodes > 0; });
        group = std::ranges::max(children, {}, [&](ItemId child) { return facts[child].nodes; });
        if (shown > fewItems || facts[group].nodes < mostOfTheModel * facts[rootItem].nodes)
            break;
    }
    return expansion;
}

} // namespace

GraphView::GraphView(Document& document, std::shared_ptr<LayoutService> layouts, QWidget* parent)
    : QWidget(parent), m_document(document), m_layouts(std::move(layouts)), m_style(font()) {
    setAccessibleName("Graph");
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 150);
    connect(&document, &Document::analysisChanged, this, &GraphView::onAnalysisChanged);
    connect(&document.selection(), &Selection::changed, this, &GraphView::onSelectionChanged);
    if (document.isLoaded())
        onAnalysisChanged(true);
}

const Scene* GraphView::scene() const {
    return m_scene && m_scene->outline == m_document.analysis().outline ? m_scene.get() : nullptr;
}

Look GraphView::look() const {
    return {*m_scene,
            m_document.analysis(),
            m_style,
            Theme(palette()),
            m_colorMode,
            m_shownSelection,
            m_traced ? &*m_traced : nullptr,
            m_marks ? &m_itemMarks : nullptr};
}

void GraphView::onAnalysisChanged(bool isNewOutline) {
    if (isNewOutline) {
        m_expansion = openingExpansion(*m_document.analysis().outline, *m_document.analysis().facts);
        m_traced.reset();
        if (m_marks)
            m_itemMarks = gatherMarks(*m_marks, *m_document.analysis().outline);
        relayout([this] { frameForReading(); });
        if (!m_document.selection().current().items.empty())
            onSelectionChanged(Selection::Reveal::Yes);
    }
    afterLookChange();
}

void GraphView::onSelectionChanged(Selection::Reveal reveal) {
    const std::vector<ItemId>& items = m_document.selection().current().items;
    if (reveal == Selection::Reveal::Yes && !items.empty()) {
        const Outline& outline = *m_document.analysis().outline;
        bool needsLayout = !scene() || m_layoutJob.isRunning();
        for (ItemId group = outline.items[items.front()].parent; group != none<ItemId>;
             group = outline.items[group].parent)
            needsLayout = !std::exchange(m_expansion[group], true) || needsLayout;
        if (needsLayout)
            relayout([this, item = items.front()] { scrollTo(item); });
        else
            scrollTo(items.front());
    }
    afterLookChange();
}

void GraphView::relayout(const std::function<void()>& moveCamera) {
    const auto work = [outline = m_document.analysis().outline, expansion = m_expansion, style = m_style,
                       layouts = m_layouts](const JobContext& job) {
        return buildScene(outline, expansion, style, *layouts, job);
    };
    m_layoutJob.replace(work, [this, moveCamera](Result<ScenePtr> scene) {
        if (!scene) {
            emit m_document.failed("The graph cannot be laid out: " + toQt(scene.error().message));
            return;
        }
        m_scene = *scene;
        moveCamera();
        afterLookChange();
        emit sceneChanged();
    });
}

void GraphView::setExpanded(ItemId group, bool expanded, bool recursively, std::optional<QPointF> pinned) {
    if (!scene() || group == rootItem)
        return;
    const Outline& outline = *m_scene->outline;
    // An item's descendants have the ids that follow its own.
    m_expansion[group] = expanded;
    for (const ItemId item : outline.items.ids() | std::views::drop(static_cast<std::ptrdiff_t>(group) + 1)) {
        if (!recursively || outline.items[item].depth <= outline.items[group].depth)
            break;
        m_expansion[item] = expanded;
    }

    const ItemId shown = m_scene->shownFor(group);
    const QRectF before = m_scene->boxes[shown].rect;
    const QPointF header = m_camera.toView(QPointF(before.center().x(), before.top() + (BoxStyle::headerHeight / 2)));
    const QPointF inView =
        pinned.value_or(QPointF(std::clamp<double>(header.x(), 0, width()),
                                std::clamp<double>(header.y(), Camera::margin, height() - Camera::margin)));
    const QPointF grip = m_camera.toScene(inView) - before.topLeft();
    relayout([this, shown, inView, across = std::clamp(grip.x() / before.width(), 0.0, 1.0),
              down = std::clamp(grip.y(), 0.0, BoxStyle::headerHeight - 6)] {
        const QRectF after = m_scene->boxes[m_scene->shownFor(shown)].rect;
        m_camera.pin(after.topLeft() + QPointF(after.width() * across, down), inView);
        afterCameraMove();
    });
}

void GraphView::setAllExpanded(bool expanded) {
    if (!scene())
        return;
    std::ranges::fill(m_expansion, expanded);
    m_expansion[rootItem] = true;
    const std::vector<ItemId>& selected = m_document.selection().current().items;
    relayout([this, item = selected.empty() ? rootItem : selected.front()] {
        frameForReading();
        if (item != rootItem)
            scrollTo(item);
    });
}

void GraphView::frameForReading() {
    m_camera.frame(m_scene->bounds(), size(), Camera::legible);
    // Wider than the window, the corner may be empty, so start at the first box.
    const std::vector<ItemId>& top = m_scene->outline->items[rootItem].children;
    const auto isInSight = [&](ItemId item) { return m_scene->boxes[item].rect.intersects(visibleArea()); };
    if (!top.empty() && std::ranges::none_of(top, isInSight))
        m_camera.pin(m_scene->boxes[top.front()].rect.center(), {width() / 2.0, height() / 4.0});
    afterCameraMove();
    m_isFramed = true;
}

void GraphView::scrollTo(ItemId item) {
    QRectF target = m_scene->boxes[m_scene->shownFor(item)].rect;
    const bool wasLegible = m_camera.zoom >= Camera::legible;
    m_camera.zoom = wasLegible ? m_camera.zoom : 1;
    target.setHeight(std::min(target.height(), height() * 0.8 / m_camera.zoom));
    if (!wasLegible || !visibleArea().contains(target))
        m_camera.pin(target.center(), QRectF(rect()).center());
    afterCameraMove();
}

void GraphView::setCamera(const Camera& camera) {
    m_camera = camera;
    afterCameraMove();
}

std::vector<NodeId> GraphView::nodesInSight() const {
    std::vector<NodeId> nodes;
    if (!scene())
        return nodes;
    const Outline& outline = *m_scene->outline;
    const auto lastIn = [&](ItemId item) {
        while (!outline.items[item].children.empty())
            item = outline.items[item].children.back();
        return item;
    };
    std::vector<bool> isInSight(outline.items.size());
    for (const ItemId item : m_scene->itemsIn(visibleArea()))
        std::fill(isInSight.begin() + static_cast<std::ptrdiff_t>(item),
                  isInSight.begin() + static_cast<std::ptrdiff_t>(lastIn(item)) + 1, true);
    std::ranges::copy_if(outline.itemOf.ids(), std::back_inserter(nodes),
                         [&](NodeId node) { return isInSight[static_cast<std::size_t>(outline.itemOf[node])]; });
    return nodes;
}

void GraphView::panBy(QPointF pixels) {
    m_camera.offset += pixels;
    afterCameraMove();
}

void GraphView::zoomBy(double factor, QPointF around) {
    if (!scene())
        return;
    const QPointF pinned = m_camera.toScene(around);
    const double farthest = std::min(m_camera.zoom, Camera::zoomToFit(m_scene->bounds(), size()) / 2);
    m_camera.zoom = std::clamp(m_camera.zoom * factor, farthest, Camera::closest);
    m_camera.pin(pinned, around);
    afterCameraMove();
}

void GraphView::centreOn(QPointF inScene) {
    m_camera.pin(inScene, QRectF(rect()).center());
    afterCameraMove();
}

void GraphView::fit() {
    if (scene())
        m_camera.frame(m_scene->bounds(), size());
    afterCameraMove();
}

void GraphView::setColorMode(ColorMode mode) {
    m_colorMode = mode;
    afterLookChange();
}

void GraphView::setMarks(std::optional<Marks> marks) {
    m_marks = std::move(marks);
    if (m_marks && m_document.isLoaded())
        m_itemMarks = gatherMarks(*m_marks, *m_document.analysis().outline);
    afterLookChange();
}

void GraphView::setTrace(std::optional<Direction> direction) {
    const std::vector<ItemId>& items = m_document.selection().current().items;
    m_traced.reset();
    if (direction && !items.empty())
        m_traced = trace(m_document.model(), *m_document.analysis().outline, items, *direction);
    afterLookChange();
}

void GraphView::afterCameraMove() {
    m_isFramed = false;
    if (scene())
        m_camera.keepInSight(m_scene->bounds(), size());
    update();
    emit cameraMoved();
}

void GraphView::afterLookChange() {
    m_shownSelection.clear();
    if (scene())
        std::ranges::transform(m_document.selection().current().items, std::back_inserter(m_shownSelection),
                               [&](ItemId item) { return m_scene->shownFor(item); });
    sortUnique(m_shownSelection);
    update();
    emit lookChanged();
}

void GraphView::paintEvent(QPaintEvent* event) {
    QPainter painter(this);
    painter.fillRect(event->rect(), palette().base());
    if (!scene())
        return;
    painter.setTransform(m_camera.transform());
    paintScene(painter, look(), m_camera.toScene(QRectF(event->rect()).adjusted(-8, -8, 8, 8)).adjusted(-8, -8, 8, 8),
               m_camera.zoom);
}

void GraphView::resizeEvent(QResizeEvent* event) {
    if (scene() && m_isFramed)
        frameForReading();
    else if (event->oldSize().isValid())
        panBy({(event->size().width() - event->oldSize().width()) / 2.0, 0});
}

} // namespace halfscope::ui
