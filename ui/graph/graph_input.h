#pragma once

#include "ui/graph/graph_view.h"

#include <QHelpEvent>
#include <QRubberBand>

namespace halfscope::ui {

/// Turns the mouse, the touchpad and the keys into calls on a GraphView and its selection.
class GraphInput final : public QObject {
    Q_OBJECT

public:
    /// It belongs to the view.
    explicit GraphInput(GraphView& view);

signals:
    void menuRequested(QPoint onScreen);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Drag : std::uint8_t { None, Undecided, Pan, Band };

    bool handle(const Scene& scene, QEvent& event);
    void press(const QMouseEvent& event);
    void move(const Scene& scene, const QMouseEvent& event);
    void doubleClick(const Scene& scene, const QMouseEvent& event);
    void release(const Scene& scene, const QMouseEvent& event);
    void click(const Scene& scene, const QMouseEvent& event);
    void toggleAt(const Scene& scene, const QMouseEvent& event);
    void wheel(const QWheelEvent& event);
    bool key(const Scene& scene, const QKeyEvent& event);
    void step(const Scene& scene, QPoint direction);
    void followNext(const Scene& scene, bool entering);
    void contextMenu(const Scene& scene, const QContextMenuEvent& event);
    void toolTip(const Scene& scene, const QHelpEvent& event);

    [[nodiscard]] ItemId itemAt(const Scene& scene, QPointF position) const {
        return scene.itemAt(m_view.camera().toScene(position));
    }
    [[nodiscard]] const Connection* connectionAt(const Scene& scene, QPointF position) const;
    /// Whether a single click there opens or closes a group: on its chevron, or on its cell in a stack.
    [[nodiscard]] bool isOnSwitch(const Scene& scene, QPointF position) const;
    [[nodiscard]] Selection& selection() const { return m_view.document().selection(); }

    GraphView& m_view;
    QRubberBand* m_band;
    Drag m_drag = Drag::None;
    QPointF m_pressedAt;
    QPointF m_lastAt;
    ItemId m_pivot = rootItem; ///< The box whose connections the brackets go through.
};

} // namespace halfscope::ui
