#pragma once

#include "ui/graph/graph_view.h"

class QToolButton;

namespace halfscope::ui {

/// The menu of colour modes and the buttons that zoom, which float in the view's corner.
class ViewControls final : public QWidget {
    Q_OBJECT

public:
    explicit ViewControls(GraphView& view);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QToolButton* addButton(const QString& text, const QString& name);
    void addColourMenu();

    GraphView& m_view;
};

} // namespace halfscope::ui
