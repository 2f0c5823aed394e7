#include "ui/graph/graph_input.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace halfscope::ui {
namespace {

constexpr double zoomPerNotch = 1.2;
constexpr double anglePerNotch = 120;
constexpr double pixelsPerNotch = 90;

} // namespace

GraphInput::GraphInput(GraphView& view)
    : QObject(&view), m_view(view), m_band(new QRubberBand(QRubberBand::Rectangle, &view)) {
    view.installEventFilter(this);
}

bool GraphInput::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Leave)
        m_view.setHovered(nullptr);
    const bool isInput = event->isInputEvent() || event->type() == QEvent::ToolTip;
    const Scene* scene = isInput ? m_view.scene() : nullptr;
    return scene && handle(*scene, *event);
}

bool GraphInput::handle(const Scene& scene, QEvent& event) {
    switch (event.type()) {
    case QEvent::MouseButtonPress: press(static_cast<QMouseEvent&>(event)); break;
    case QEvent::MouseMove: move(scene, static_cast<QMouseEvent&>(event)); break;
    case QEvent::MouseButtonRelease: release(scene, static_cast<QMouseEvent&>(event)); break;
    case QEvent::Wheel: wheel(static_cast<QWheelEvent&>(event)); break;
    case QEvent::ContextMenu: contextMenu(scene, static_cast<QContextMenuEvent&>(event)); break;
    case QEvent::ToolTip: toolTip(scene, static_cast<QHelpEvent&>(event)); break;
    case QEvent::KeyPress: return key(scene, static_cast<QKeyEvent&>(event));
    case QEvent::MouseButtonDblClick: doubleClick(scene, static_cast<QMouseEvent&>(event)); break;
    case QEvent::NativeGesture:
        if (const auto& gesture = static_cast<QNativeGestureEvent&>(event);
            gesture.gestureType() == Qt::ZoomNativeGesture)
            m_view.zoomBy(1 + gesture.value(), gesture.position());
        break;
    default: return false;
    }
    event.accept();
    return true;
}

void GraphInput::press(const QMouseEvent& event) {
    m_pressedAt = m_lastAt = event.position();
    if (event.button() == Qt::BackButton || event.button() == Qt::ForwardButton)
        selection().go(event.button() == Qt::BackButton ? -1 : 1);
    else if (event.button() == Qt::LeftButton || event.button() == Qt::MiddleButton)
        m_drag = event.button() == Qt::LeftButton ? Drag::Undecided : Drag::Pan;
}

void GraphInput::doubleClick(const Scene& scene, const QMouseEvent& event) {
    if (event.button() != Qt::LeftButton) {
        press(event);
    } else if (const Connection* connection = connectionAt(scene, event.position())) {
        const auto distanceTo = [&](ItemId end) {
            return (m_view.camera().toView(scene.boxes[end].rect.center()) - event.position()).manhattanLength();
        };
        selection().selectItems({std::ranges::max({connection->from, connection->to}, {}, distanceTo)},
                                Selection::Reveal::Yes);
    } else if (!isOnSwitch(scene, event.position())) { // There, the first click has toggled the group already.
        toggleAt(scene, event);
    }
}

const Connection* GraphInput::connectionAt(const Scene& scene, QPointF position) const {
    constexpr double reach = 5;
    const Camera& camera = m_view.camera();
    // From afar there are wires everywhere, and they would take every click.
    return camera.zoom < Camera::legible / 2 ? nullptr
                                             : scene.connectionAt(camera.toScene(position), reach / camera.zoom);
}

void GraphInput::move(const Scene& scene, const QMouseEvent& event) {
    if (m_drag == Drag::None) {
        const Connection* connection = connectionAt(scene, event.position());
        m_view.setHovered(connection);
        m_view.setCursor(connection || isOnSwitch(scene, event.position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    }
    if (m_drag == Drag::Undecided &&
        (event.position() - m_pressedAt).manhattanLength() >= QApplication::startDragDistance())
        m_drag = event.modifiers().testFlag(Qt::ShiftModifier) ? Drag::Band : Drag::Pan;
    if (m_drag == Drag::Pan) {
        m_view.setCursor(Qt::ClosedHandCursor);
        m_view.panBy(event.position() - std::exchange(m_lastAt, event.position()));
    } else if (m_drag == Drag::Band) {
        m_band->setGeometry(QRectF(m_pressedAt, event.position()).normalized().toRect());
        m_band->show();
    }
}

void GraphInput::release(const Scene& scene, const QMouseEvent& event) {
    const Drag drag = std::exchange(m_drag, Drag::None);
    m_view.unsetCursor();
    m_band->hide();
    if (drag == Drag::Band)
        selection().selectItems(
            scene.itemsIn(m_view.camera().toScene(QRectF(m_pressedAt, event.position()).normalized())));
    else if (drag == Drag::Undecided)
        click(scene, event);
}

void GraphInput::click(const Scene& scene, const QMouseEvent& event) {
    if (const Connection* connection = connectionAt(scene, event.position())) {
        m_view.follow(*connection);
        return;
    }
    const ItemId item = itemAt(scene, event.position());
    const bool extends = event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
    std::vector<ItemId> items = extends ? selection().current().items : std::vector<ItemId>();
    if (item != rootItem && std::erase(items, item) == 0)
        items.push_back(item);
    selection().selectItems(std::move(items));
    if (!extends && isOnSwitch(scene, event.position()))
        toggleAt(scene, event);
}

bool GraphInput::isOnSwitch(const Scene& scene, QPointF position) const {
    const ItemId item = itemAt(scene, position);
    const QRectF chevron(scene.boxes[item].rect.topLeft(),
                         QSizeF(BoxStyle::padding + BoxStyle::chevronWidth, BoxStyle::headerHeight));
    if (item == rootItem || !scene.outline->items[item].isGroup())
        return false;
    const QPointF point = m_view.camera().toScene(position);
    const bool isLayer = scene.boxes[scene.outline->items[item].parent].form == Scene::Form::Stack;
    return chevron.contains(point) || (isLayer && scene.cellOf(item).contains(point));
}

void GraphInput::toggleAt(const Scene& scene, const QMouseEvent& event) {
    if (const ItemId item = itemAt(scene, event.position()); scene.outline->items[item].isGroup())
        m_view.setExpanded(item, !scene.isOpen(item), event.modifiers().testFlag(Qt::AltModifier), event.position());
}

void GraphInput::wheel(const QWheelEvent& event) {
    const QPointF notches = QPointF(event.angleDelta()) / anglePerNotch;
    const QPointF pixels = event.pixelDelta().isNull() ? notches * pixelsPerNotch : QPointF(event.pixelDelta());
    if (event.modifiers().testFlag(Qt::ControlModifier))
        m_view.zoomBy(std::pow(zoomPerNotch, notches.y()), event.position());
    else
        m_view.panBy(event.modifiers().testFlag(Qt::ShiftModifier) && pixels.x() == 0 ? pixels.transposed() : pixels);
}

bool GraphInput::key(const Scene& scene, const QKeyEvent& event) {
    const std::vector<ItemId> items = selection().current().items;
    const auto arrow = [&](QPoint direction) {
        if (event.modifiers().testFlag(Qt::ShiftModifier))
            m_view.panBy(-direction * pixelsPerNotch);
        else
            step(scene, direction);
    };
    switch (event.key()) {
    case Qt::Key_Up: arrow({0, -1}); break;
    case Qt::Key_Down: arrow({0, 1}); break;
    case Qt::Key_Left: arrow({-1, 0}); break;
    case Qt::Key_Right: arrow({1, 0}); break;
    case Qt::Key_BracketLeft:
    case Qt::Key_Comma: followNext(scene, true); break;
    case Qt::Key_BracketRight:
    case Qt::Key_Period: followNext(scene, false); break;
    case Qt::Key_PageUp: m_view.panBy({0, m_view.height() * 0.9}); break;
    case Qt::Key_PageDown: m_view.panBy({0, m_view.height() * -0.9}); break;
    case Qt::Key_Escape:
        if (m_view.isTracing())
            m_view.setTrace({});
        else
            selection().selectItems({});
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (const ItemId item = items.empty() ? rootItem : scene.shownFor(items.front());
            scene.outline->items[item].isGroup())
            m_view.setExpanded(item, !scene.isOpen(item), event.modifiers().testFlag(Qt::AltModifier));
        break;
    default: return false;
    }
    return true;
}

void GraphInput::step(const Scene& scene, QPoint direction) {
    if (const Connection* connection = m_view.followed()) {
        const bool goesBack = direction.x() + direction.y() < 0;
        selection().selectItems({goesBack ? connection->from : connection->to}, Selection::Reveal::Yes);
        return;
    }
    const std::vector<ItemId>& items = selection().current().items;
    const ItemId next =
        items.empty() ? scene.neighbour(rootItem, {0, 1}) : scene.neighbour(scene.shownFor(items.front()), direction);
    if (next != rootItem)
        selection().selectItems({next}, Selection::Reveal::Yes);
}

void GraphInput::followNext(const Scene& scene, bool entering) {
    const Connection* current = m_view.followed();
    const std::vector<ItemId>& items = selection().current().items;
    if (items.empty())
        return;
    const auto touches = [&](ItemId end) {
        return m_pivot != rootItem && static_cast<std::size_t>(m_pivot) < scene.boxes.size() &&
               scene.outline->contains(m_pivot, end);
    };
    if (!current || !(touches(current->from) || touches(current->to)))
        m_pivot = scene.shownFor(items.front());
    const std::vector<Connection> connections = scene.connectionsOf(m_pivot, entering);
    if (connections.empty())
        return;
    const auto found = current ? std::ranges::find(connections, *current) : connections.end();
    m_view.follow(found == connections.end() || found + 1 == connections.end() ? connections.front() : *(found + 1));
}

void GraphInput::contextMenu(const Scene& scene, const QContextMenuEvent& event) {
    const ItemId item = itemAt(scene, event.pos());
    if (event.reason() == QContextMenuEvent::Mouse && std::ranges::count(selection().current().items, item) == 0)
        selection().selectItems(item == rootItem ? std::vector<ItemId>() : std::vector{item});
    emit menuRequested(event.globalPos());
}

void GraphInput::toolTip(const Scene& scene, const QHelpEvent& event) {
    const ItemId item = itemAt(scene, event.pos());
    if (const Connection* connection = connectionAt(scene, event.pos())) {
        constexpr QPoint slack(8, 8);
        QToolTip::showText(event.globalPos(), toolTipOf(m_view.look(), *connection), &m_view,
                           {event.pos() - slack, event.pos() + slack});
        return;
    }
    QRectF rect = scene.boxes[item].rect;
    if (scene.isOpen(item))
        rect.setHeight(BoxStyle::headerHeight);
    if (scene.isOpen(item) && isOnSwitch(scene, event.pos()) && !rect.contains(m_view.camera().toScene(event.pos())))
        rect = scene.cellOf(item);
    const QRect area = (m_view.camera().toView(rect) & QRectF(m_view.rect())).toRect();
    QToolTip::showText(event.globalPos(),
                       item != rootItem && area.contains(event.pos()) ? toolTipOf(m_view.look(), item) : QString(),
                       &m_view, area);
}

} // namespace halfscope::ui
