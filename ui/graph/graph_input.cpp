#include "ui/graph/graph_input.h"

#include "core/base/text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace halfscope::ui {
namespace {

constexpr double zoomPerNotch = 1.2;
constexpr double anglePerNotch = 120;
constexpr double pixelsPerNotch = 90;

QString describe(const Document& document, ItemId id) {
    const Item& item = document.analysis().outline->items[id];
    const ItemFacts& facts = (*document.analysis().facts)[id];
    QStringList lines{item.node == none<NodeId> ? titleOf(item) : toQt(document.model().nodes[item.node].id)};
    if (item.node != none<NodeId>)
        lines << sentence(explain(document.plan(), item.node));
    else
        lines << (item.isGroup() ? summaryOf(facts) : toQt(item.detail));
    if (facts.peak > 0)
        lines << "Peak " + toQt(formatNumber(facts.peak));
    return plainToolTip((lines + stubLinesOf(*document.analysis().outline, item, true)).join('\n'));
}

} // namespace

GraphInput::GraphInput(GraphView& view)
    : QObject(&view), m_view(view), m_band(new QRubberBand(QRubberBand::Rectangle, &view)) {
    view.installEventFilter(this);
}

bool GraphInput::eventFilter(QObject* /*watched*/, QEvent* event) {
    const bool isInput = event->isInputEvent() || event->type() == QEvent::ToolTip;
    const Scene* scene = isInput ? m_view.scene() : nullptr;
    return scene && handle(*scene, *event);
}

bool GraphInput::handle(const Scene& scene, QEvent& event) {
    switch (event.type()) {
    case QEvent::MouseButtonPress: press(static_cast<QMouseEvent&>(event)); break;
    case QEvent::MouseMove: move(static_cast<QMouseEvent&>(event)); break;
    case QEvent::MouseButtonRelease: release(scene, static_cast<QMouseEvent&>(event)); break;
    case QEvent::Wheel: wheel(static_cast<QWheelEvent&>(event)); break;
    case QEvent::ContextMenu: contextMenu(scene, static_cast<QContextMenuEvent&>(event)); break;
    case QEvent::ToolTip: toolTip(scene, static_cast<QHelpEvent&>(event)); break;
    case QEvent::KeyPress: return key(scene, static_cast<QKeyEvent&>(event));
    case QEvent::MouseButtonDblClick:
        // On the chevron, the first click has toggled the group already.
        if (const auto& mouse = static_cast<QMouseEvent&>(event); mouse.button() != Qt::LeftButton)
            press(mouse);
        else if (!isOnChevron(scene, mouse.position()))
            toggleAt(scene, mouse);
        break;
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

void GraphInput::move(const QMouseEvent& event) {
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
    const ItemId item = itemAt(scene, event.position());
    const bool extends = event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
    std::vector<ItemId> items = extends ? selection().current().items : std::vector<ItemId>();
    if (item != rootItem && std::erase(items, item) == 0)
        items.push_back(item);
    selection().selectItems(std::move(items));
    if (isOnChevron(scene, event.position()))
        toggleAt(scene, event);
}

bool GraphInput::isOnChevron(const Scene& scene, QPointF position) const {
    const ItemId item = itemAt(scene, position);
    const QRectF chevron(scene.boxes[item].rect.topLeft(),
                         QSizeF(BoxStyle::padding + BoxStyle::chevronWidth, BoxStyle::headerHeight));
    return item != rootItem && scene.outline->items[item].isGroup() &&
           chevron.contains(m_view.camera().toScene(position));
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
    const std::vector<ItemId>& items = selection().current().items;
    const ItemId next =
        items.empty() ? scene.neighbour(rootItem, {0, 1}) : scene.neighbour(scene.shownFor(items.front()), direction);
    if (next != rootItem)
        selection().selectItems({next}, Selection::Reveal::Yes);
}

void GraphInput::contextMenu(const Scene& scene, const QContextMenuEvent& event) {
    const ItemId item = itemAt(scene, event.pos());
    if (event.reason() == QContextMenuEvent::Mouse && std::ranges::count(selection().current().items, item) == 0)
        selection().selectItems(item == rootItem ? std::vector<ItemId>() : std::vector{item});
    emit menuRequested(event.globalPos());
}

void GraphInput::toolTip(const Scene& scene, const QHelpEvent& event) {
    const ItemId item = itemAt(scene, event.pos());
    QRectF rect = scene.boxes[item].rect;
    if (scene.isOpen(item))
        rect.setHeight(BoxStyle::headerHeight);
    const QRect area = (m_view.camera().toView(rect) & QRectF(m_view.rect())).toRect();
    QToolTip::showText(event.globalPos(),
                       item != rootItem && area.contains(event.pos()) ? describe(m_view.document(), item) : QString(),
                       &m_view, area);
}

} // namespace halfscope::ui
