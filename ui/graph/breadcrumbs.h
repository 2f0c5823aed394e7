#pragma once

#include "ui/graph/graph_view.h"

#include <QLabel>

namespace halfscope::ui {

/// The groups that hold the selection, as links, in the view's top corner. It hides while nothing is selected.
class Breadcrumbs final : public QLabel {
    Q_OBJECT

public:
    explicit Breadcrumbs(GraphView& view);

    void refresh();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    GraphView& m_view;
};

} // namespace halfscope::ui
