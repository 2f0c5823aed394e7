#pragma once

#include "ui/graph/graph_view.h"

namespace halfscope::ui {

/// Says what the view's colours and marks mean, as far as the graph has them. It wraps when it is narrow.
class Legend final : public QWidget {
    Q_OBJECT

public:
    explicit Legend(GraphView& view);

    /// Empty if there is nothing to say.
    [[nodiscard]] QSize sizeWithin(int width) const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Entry {
        enum class Kind : std::uint8_t { Fill, Outline, Ramp, Cast, Copy, Fused };

        Kind kind;
        Swatch swatch;
    };

    void collectEntries();
    [[nodiscard]] std::vector<QRect> places(int width) const;
    void paintSample(QPainter& painter, const Entry& entry, const QRectF& rect) const;

    GraphView& m_view;
    std::vector<Entry> m_entries;
};

} // namespace halfscope::ui
