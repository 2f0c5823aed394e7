#pragma once

#include "ui/graph/graph_view.h"

#include <QPixmap>

namespace halfscope::ui {

/// The whole graph in the view's corner, while not all of it is in sight. A click goes there.
class Minimap final : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(GraphView& view);

    void setWanted(bool isWanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override { mousePressEvent(event); }
    void changeEvent(QEvent* event) override;

private:
    void follow();
    void redraw();
    /// From the scene to this widget. A tall graph is stretched sideways, or it would be a hairline.
    [[nodiscard]] QTransform mapping() const;

    GraphView& m_view;
    bool m_isWanted = true;
    QPixmap m_picture; ///< Null when out of date.
};

} // namespace halfscope::ui
