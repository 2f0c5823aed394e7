#include "ui/graph/graph_view.h"

#include "ui/graph/opening.h"
#include "ui/graph/overlay.h"
#include "ui/graph/scene_builder.h"
#include "ui/graph/scene_painter.h"

#include <QPainter>
#include <QResizeEvent>

namespace halfscope::ui {

GraphView::GraphView(Document& document, std::shared_ptr<LayoutService> layouts, QWidget* parent)
    : QWidget(parent), m_document(document), m_layouts(std::move(layouts)), m_style(font()) {
    setAccessibleName("Graph");
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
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
    return {.scene = *m_scene,
            .analysis = m_document.analysis(),
            .style = m_style,
            .theme = Theme(palette()),
            .mode = m_colorMode,
            .work = m_work.get(),
            .selected = m_shownSelection,
            .selectedValue = m_document.selection().current().value,
            .hovered = m_hovered ? &*m_hovered : nullptr,
            .traced = m_traced ? &*m_traced : nullptr,
            .marks = m_marks ? &m_itemMarks : nullptr};
}

void GraphView::onAnalysisChanged(bool isNewOutline) {
    if (isNewOutline) {
        m_expansion = openingExpansion(*m_document.analysis().outline, *m_document.analysis().facts);
        m_traced.reset();
        m_work.reset();
        m_askedWork.reset();
        m_workJob.abandon();
        if (m_marks)
            m_itemMarks = gatherMarks(*m_marks, *m_document.analysis().outline);
        relayout([this] { frameForReading(); });
        if (!m_document.selection().current().items.empty())
            onSelectionChanged(Selection::Reveal::Yes);
    }
    findSizes();
    afterLookChange();
}

void GraphView::findSizes() {
    const Analysis& analysis = m_document.analysis();
    const LazyWorkPtr& wanted = analysis.view.showsFused ? analysis.resultWork : analysis.sourceWork;
    if (!scene() || std::exchange(m_askedWork, wanted) == wanted)
        return;
    m_workJob.replace([wanted](const JobContext&) { return wanted->get(); },
                      [this](const Result<WorkPtr>& work) {
                          m_work = work.value_or(nullptr); // Without it, edges only lack their labels.
                          update();
                      });
}

void GraphView::onSelectionChanged(Selection::Reveal reveal) {
    const std::vector<ItemId>& items = m_document.selection().current().items;
    if (reveal == Selection::Reveal::Yes && !items.empty()) {
        const Outline& outline = *m_document.analysis().outline;
        if (openPathTo(outline, items.front(), m_expansion) || !scene() || m_layoutJob.isRunning())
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
        m_hovered.reset();
        m_followed.reset();
        findSizes();
        moveCamera();
        afterLookChange();
        emit sceneChanged();
    });
}

void GraphView::setExpanded(ItemId group, bool expanded, bool recursively, std::optional<QPointF> pinned) {
    if (!scene() || group == rootItem)
        return;
    const Outline& outline = *m_scene->outline;
    if (expanded)
        openGroup(outline, group, m_expansion);
    m_expansion[group] = expanded;
    if (!expanded && outline.items[group].isStack())
        for (const ItemId layer : outline.items[group].children)
            m_expansion[layer] = false;
    // An item's descendants have the ids that follow its own.
    for (const ItemId item : outline.items.ids() | std::views::drop(static_cast<std::ptrdiff_t>(group) + 1)) {
        if (!recursively || outline.items[item].depth <= outline.items[group].depth)
            break;
        m_expansion[item] = expanded;
    }
    if (const ItemId parent = outline.items[group].parent; m_scene->boxes[parent].form == Scene::Form::Stack) {
        relayoutAround(parent);
        return;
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

void GraphView::relayoutAround(ItemId stack) {
    relayout([this, stack, corner = m_camera.toView(m_scene->boxes[stack].rect.topLeft())] {
        const Scene::Box& box = m_scene->boxes[m_scene->shownFor(stack)];
        m_camera.pin(box.rect.topLeft(), corner);
        // The stack stays under the pointer, unless its layer would be out of sight.
        if (box.beside != none<ItemId>) {
            const double excess = m_camera.toView(m_scene->boxes[box.beside].rect).right() + Camera::margin - width();
            m_camera.offset.rx() -= std::max(0.0, std::min(excess, corner.x() - Camera::margin));
        }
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

QSizeF GraphView::clearSize() const {
    return QSizeF(size()) - QSizeF(0, overlayRoom - Camera::margin);
}

void GraphView::frameForReading() {
    if (!scene())
        return;
    QRectF heart = heartOf(*m_scene, *m_document.analysis().facts);
    // Open arms are far apart, with nothing in the middle.
    if (Camera::zoomToFit(heart, size()) < Camera::legible / 2)
        heart = m_scene->boxes[m_scene->neighbour(rootItem, {0, 1})].rect;
    m_camera.frameForReading(m_scene->bounds(), heart, clearSize());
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
        m_camera.frame(m_scene->bounds(), clearSize());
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

void GraphView::setHovered(const Connection* connection) {
    const std::optional<Connection> hovered = connection ? std::optional(*connection) : std::nullopt;
    if (std::exchange(m_hovered, hovered) != hovered)
        update();
}

void GraphView::follow(const Connection& connection) {
    m_followed = connection;
    m_document.selection().selectValue(connection.values.front(), Selection::Reveal::No);
}

const Connection* GraphView::followed() const {
    const auto carries = [value = m_document.selection().current().value](const Connection& connection) {
        return std::ranges::count(connection.values, value) > 0;
    };
    if (!scene())
        return nullptr;
    if (m_followed && carries(*m_followed))
        return &*m_followed;
    const std::vector<ItemId>& items = m_document.selection().current().items;
    if (items.empty() || m_scene->outline->items[items.front()].value != none<ValueId>)
        return nullptr;
    const auto wire = std::ranges::find_if(m_scene->wires, carries, &Wire::connection);
    return wire == m_scene->wires.end() ? nullptr : &wire->connection;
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
    // Lines of one pixel are sharp at full size if they run through the pixels' centres.
    Camera camera = m_camera;
    camera.offset = QPointF(camera.offset.toPoint()) + QPointF(0.5, 0.5);
    painter.setTransform(camera.transform());
    // Names and labels give way to each other, so a part must be painted as it would be in the whole.
    paintScene(painter, look(), camera.toScene(QRectF(rect())), camera.zoom);
}

void GraphView::resizeEvent(QResizeEvent* event) {
    if (scene() && m_isFramed)
        frameForReading();
    else if (event->oldSize().isValid())
        panBy({(event->size().width() - event->oldSize().width()) / 2.0, 0});
}

} // namespace halfscope::ui
