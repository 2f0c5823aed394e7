#include "ui/widgets/plot_style.h"

namespace halfscope::ui {
namespace {

class Painting final : public QCPLayerable {
public:
    Painting(QCustomPlot& plot, const QString& layer, std::function<void(QPainter&)> paint)
        : QCPLayerable(&plot, layer), m_paint(std::move(paint)) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(true); }
    /// A layer moves this up by a pixel, which would cut off the last row.
    [[nodiscard]] QRect clipRect() const override { return parentPlot()->viewport().adjusted(0, 0, 0, 2); }
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QPainter&)> m_paint;
};

} // namespace

QColor faded(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

void stylePlot(QCustomPlot& plot, const Theme& theme) {
    plot.setBackground(theme.canvas);
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(theme.faintText);
        axis->setTickLabelFont(fontOf(TypeSize::Small));
        axis->setLabelColor(theme.faintText);
        axis->grid()->setPen(mix(theme.canvas, theme.text, 0.07F));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    plot.setFocusPolicy(Qt::NoFocus); // What holds the plot serves the keyboard.
}

void addPainting(QCustomPlot& plot, const QString& layer, std::function<void(QPainter&)> paint) {
    new Painting(plot, layer, std::move(paint));
}

} // namespace halfscope::ui
