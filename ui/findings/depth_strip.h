#pragma once

#include "core/findings/depth_profile.h"
#include "ui/graph/graph_view.h"

#include <QTimer>

class QToolButton;

namespace halfscope::ui {

class DepthChart;

/// How large the values are along the model, above its graph. It hides itself while there is no profile.
class DepthStrip final : public QWidget {
    Q_OBJECT

public:
    explicit DepthStrip(GraphView& view, QWidget* parent = nullptr);

    [[nodiscard]] bool isSettled() const { return m_document.isSettled() && !m_job.isRunning(); }
    /// Of the source model. Null while the strip is hidden.
    [[nodiscard]] DepthProfilePtr profile() const;
    /// Why a drawn node's values are large. The jumps name the source's nodes; see revealSourceNode().
    [[nodiscard]] std::vector<Jump> jumpsBehind(NodeId drawn) const;

    /// The part of the model that is shown, from 0 to 1.
    [[nodiscard]] std::pair<double, double> span() const;
    /// The stretches of that which the graph has in sight.
    [[nodiscard]] std::vector<std::pair<double, double>> stretchesInSight() const;
    /// In this widget. Only while there is a profile.
    [[nodiscard]] QPoint placeOf(const DepthPoint& point) const;

signals:
    /// It has been shown or hidden, or has another profile.
    void profileChanged();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool event(QEvent* event) override;

private:
    enum class Drag : std::uint8_t { None, Undecided, Zoom, Threshold };

    void refresh();
    void showProfile(const DepthProfilePtr& profile, const Analysis& analysis);
    void showSelection();
    void showViewport();
    /// Whether the profile is of the model that the document has now.
    [[nodiscard]] bool isCurrent() const;

    [[nodiscard]] const DepthPoint* pointNear(QPointF position) const;
    [[nodiscard]] bool isOnThreshold(QPointF position) const;
    void hover(const DepthPoint* point);
    void hoverThreshold();
    void click(QPointF position);
    void moveThreshold(double threshold);
    void stepHover(int steps);
    void zoomTo(double start, double end);

    GraphView& m_view;
    Document& m_document;
    DepthChart* m_chart = nullptr; ///< Made with the first profile.
    QToolButton* m_showAll = nullptr;
    BackgroundJob m_job;
    QTimer m_viewportTimer;
    Drag m_drag = Drag::None;
    QPointF m_pressedAt;
};

} // namespace halfscope::ui
