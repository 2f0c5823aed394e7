#pragma once

#include "ui/graph/graph_view.h"

namespace halfscope::ui {

/// A strip that says what the view's colours and marks mean. It wraps when it is narrow.
class Legend final : public QWidget {
    Q_OBJECT

public:
    explicit Legend(GraphView& view);

    [[nodiscard]] QSize sizeWithin(int width) const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    [[nodiscard]] QStringList names() const;
    [[nodiscard]] std::vector<QPoint> positions(int width) const;

    GraphView& m_view;
};

} // namespace halfscope::ui
