#pragma once

#include "core/model/model.h"
#include <QWidget>

class QCPGraph;
class QCPItemStraightLine;
class QCPItemText;
class QCPItemTracer;
class QCustomPlot;

namespace halfscope::ui {

/// A magnitude for each node along the graph, on a log axis, against a threshold.
class TrendPlot final : public QWidget {
    Q_OBJECT

public:
    explicit TrendPlot(const QString& name);

    /// Those that are not above zero are left out, and infinite ones are drawn at the top. `limit` is a fixed line
    /// that the threshold may be dragged up to; zero for neither.
    void setValues(IdVector<NodeId, float> values, double threshold, double limit);
    void setMarked(NodeId node);
    /// In this widget.
    [[nodiscard]] QPoint positionOf(NodeId node, double value) const;

signals:
    void nodeClicked(NodeId node);
    void thresholdDragged(double threshold);

protected:
    void changeEvent(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void setThreshold(double threshold);
    void clickNear(QPointF position);
    [[nodiscard]] double shown(float value) const;
    void restyle();

    QCustomPlot* m_plot;
    QCPGraph* m_below;
    QCPGraph* m_above;
    QCPItemStraightLine* m_limitLine;
    QCPItemStraightLine* m_thresholdLine;
    QCPItemText* m_label;
    QCPItemTracer* m_mark;
    IdVector<NodeId, float> m_values;
    double m_threshold = 1;
    double m_limit = 0;
    bool m_isDragging = false;
};

} // namespace halfscope::ui
