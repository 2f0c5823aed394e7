#include "ui/graph/minimap.h"

#include "ui/graph/overlay.h"

#include <QMouseEvent>
#include <QPainter>

namespace halfscope::ui {
namespace {

constexpr QSize largest(110, 200);
constexpr int margin = 8;
constexpr double inset = 4;

void collectBoxes(const Scene& scene, const QTransform& mapping, ItemId group, std::vector<ItemId>& boxes) {
    for (const ItemId child : scene.outline->items[group].children) {
        if (scene.isOpen(child) && scene.boxes[child].rect.height() * mapping.m22() > 4)
            collectBoxes(scene, mapping, child, boxes);
        else
            boxes.push_back(child);
        if (scene.boxes[child].beside != none<ItemId>)
            collectBoxes(scene, mapping, scene.boxes[child].beside, boxes);
    }
}

} // namespace

Minimap::Minimap(GraphView& view) : QWidget(&view), m_view(view) {
    setAccessibleName("Minimap");
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAttribute(Qt::WA_NoMousePropagation);
    hide();
    connect(&view, &GraphView::cameraMoved, this, &Minimap::follow);
    connect(&view, &GraphView::lookChanged, this, [this] {
        m_picture = {};
        follow();
    });
}

void Minimap::setWanted(bool isWanted) {
    m_isWanted = isWanted;
    follow();
}

void Minimap::follow() {
    const Scene* scene = m_view.scene();
    constexpr double slack = BoxStyle::groupMargin;
    setVisible(m_isWanted && scene &&
               !m_view.visibleArea().adjusted(-slack, -slack, slack, slack).contains(scene->bounds()));
    if (!scene)
        return;
    const QSize size = scene->bounds()
                           .size()
                           .scaled(largest.boundedTo(m_view.size() / 2), Qt::KeepAspectRatio)
                           .toSize()
                           .expandedTo({56, 40});
    setGeometry({QPoint(m_view.width() - size.width() - margin, m_view.height() - size.height() - overlayRoom), size});
    update();
}

QTransform Minimap::mapping() const {
    const QRectF bounds = m_view.scene()->bounds();
    return {(width() - (2 * inset)) / bounds.width(), 0, 0, (height() - (2 * inset)) / bounds.height(), inset, inset};
}

void Minimap::redraw() {
    const Look look = m_view.look();
    const OutlineFacts& facts = *look.analysis.facts;
    m_picture = QPixmap(size() * devicePixelRatio());
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_picture.fill(look.theme.canvas);
    std::vector<ItemId> boxes;
    const QTransform transform = mapping();
    collectBoxes(look.scene, transform, rootItem, boxes);
    // The worst is drawn last, so that it shows even where many boxes share a pixel.
    std::ranges::stable_sort(boxes, {},
                             [&](ItemId item) { return std::pair(facts[item].breaking > 0, facts[item].peak); });
    QPainter painter(&m_picture);
    for (const ItemId item : boxes) {
        const QRectF rect = transform.mapRect(look.scene.boxes[item].rect);
        const Swatch swatch = look.swatchOf(item);
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({1.5, 1.5})),
                         swatch.isNeutral() ? mix(look.theme.canvas, look.theme.text, 0.28F) : swatch.hue);
    }
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    if (!m_view.scene())
        return;
    if (m_picture.deviceIndependentSize().toSize() != size())
        redraw();
    const Theme theme(palette());
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    painter.setPen(theme.hairline);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    QColor wash = theme.accent;
    wash.setAlpha(20);
    painter.setPen(theme.accent);
    painter.setBrush(wash);
    const QRectF seen = mapping().mapRect(m_view.visibleArea());
    painter.drawRect(QRectF(seen.topLeft(), seen.size().expandedTo({3, 3})) & QRectF(rect()).adjusted(0, 0, -1, -1));
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (m_view.scene() && event->buttons().testFlag(Qt::LeftButton))
        m_view.centreOn(mapping().inverted().map(event->position()));
}

void Minimap::changeEvent(QEvent* event) {
    m_picture = {};
    QWidget::changeEvent(event);
}

} // namespace halfscope::ui
