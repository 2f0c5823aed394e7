#pragma once

#include <QRectF>
#include <QTransform>

#include <algorithm>

namespace halfscope::ui {

/// Which part of the scene a widget shows.
struct Camera {
    static constexpr double closest = 4;
    /// Below this, labels are too small to read.
    static constexpr double legible = 0.65;
    static constexpr double margin = 12;

    double zoom = 1;
    QPointF offset; ///< Where the scene's origin is in the widget.

    [[nodiscard]] QPointF toScene(QPointF point) const { return (point - offset) / zoom; }
    [[nodiscard]] QRectF toScene(const QRectF& rect) const { return {toScene(rect.topLeft()), rect.size() / zoom}; }
    [[nodiscard]] QPointF toView(QPointF point) const { return point * zoom + offset; }
    [[nodiscard]] QRectF toView(const QRectF& rect) const { return {toView(rect.topLeft()), rect.size() * zoom}; }
    [[nodiscard]] QTransform transform() const { return {zoom, 0, 0, zoom, offset.x(), offset.y()}; }

    void pin(QPointF inScene, QPointF inView) { offset = inView - inScene * zoom; }

    [[nodiscard]] static double zoomToFit(const QRectF& rect, QSizeF view) {
        return std::min({1.0, std::max(view.width() - (2 * margin), 1.0) / rect.width(),
                         std::max(view.height() - (2 * margin), 1.0) / rect.height()});
    }

    /// Centres `rect`, as large as fits.
    void frame(const QRectF& rect, QSizeF view) {
        zoom = zoomToFit(rect, view);
        pin(rect.center(), QRectF({}, view).center());
    }

    /// Shows as much of `bounds` as can be read, with `heart` in the middle as far as that leaves no side empty.
    void frameForReading(const QRectF& bounds, const QRectF& heart, QSizeF view) {
        constexpr double comfortable = 0.8;
        frame(bounds, view);
        if (zoom >= legible + 0.05)
            return;
        zoom = std::clamp(zoomToFit(heart, view), legible + 0.05, comfortable);
        const QSizeF seen = view / zoom;
        const auto centred = [](double wanted, double low, double high, double length) {
            return high - low <= length ? (low + high) / 2
                                        : std::clamp(wanted, low + (length / 2), high - (length / 2));
        };
        pin({centred(heart.center().x(), bounds.left(), bounds.right(), seen.width()),
             centred(heart.center().y(), bounds.top(), bounds.bottom(), seen.height())},
            QRectF({}, view).center());
    }

    /// Leaves a part of `bounds` in sight, so that the graph cannot be lost.
    void keepInSight(const QRectF& bounds, QSizeF view) {
        constexpr double kept = 40;
        const QRectF shown = toView(bounds);
        offset += {std::max(0.0, kept - shown.right()) + std::min(0.0, view.width() - kept - shown.left()),
                   std::max(0.0, kept - shown.bottom()) + std::min(0.0, view.height() - kept - shown.top())};
    }
};

} // namespace halfscope::ui
