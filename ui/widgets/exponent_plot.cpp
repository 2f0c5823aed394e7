#include "ui/widgets/exponent_plot.h"

#include "core/base/brief_text.h"
#include "ui/widgets/plot_style.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

ExponentPlot::ExponentPlot(QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot), m_fitting(new QCPBars(m_plot->xAxis, m_plot->yAxis)),
      m_lost(new QCPBars(m_plot->xAxis, m_plot->yAxis)) {
    setAccessibleName("Histogram of magnitudes");
    setFixedHeight(9 * gridStep);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);

    m_plot->yAxis->setScaleType(QCPAxis::stLogarithmic);
    m_plot->yAxis->setVisible(false);
    m_plot->xAxis->setNumberFormat("g");
    m_plot->xAxis->setTickLabelPadding(2);
    m_plot->axisRect()->setAutoMargins(QCP::msNone);
    m_plot->axisRect()->setMargins({4, 2, 4, 18});
    addPainting(*m_plot, "background", [this](QPainter& painter) { paintRange(painter); });
    for (QCPBars* bars : {m_fitting, m_lost}) {
        bars->setWidth(0.8);
        bars->setBaseValue(0.5);
        bars->setPen(Qt::NoPen);
    }
    restyle();
}

void ExponentPlot::setCounts(const std::map<int, std::uint64_t>& byExponent, const HalfFormat& format) {
    const int lowestExponent = format.lowestExponent;
    const int highestExponent = std::ilogb(format.limit);
    m_format = &format;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    ticker->addTicks({{lowestExponent, toQt(formatBrief(format.smallest()))},
                      {0, "1"},
                      {highestExponent + 1, toQt(formatBrief(format.limit))}});
    m_plot->xAxis->setTicker(ticker);
    m_fitting->data()->clear();
    m_lost->data()->clear();
    const int margin = (highestExponent - lowestExponent) / 6; // For the labels at both ends.
    QCPRange exponents(lowestExponent - margin, highestExponent + 1 + margin);
    double most = 1;
    for (const auto& [exponent, count] : byExponent) {
        (exponent < lowestExponent || exponent > highestExponent ? m_lost : m_fitting)
            ->addData(exponent + 0.5, static_cast<double>(count));
        exponents.expand(QCPRange(exponent - 1, exponent + 2));
        most = std::max(most, static_cast<double>(count));
    }
    m_plot->xAxis->setRange(exponents);
    m_plot->yAxis->setRange(0.5, most * 12);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void ExponentPlot::paintRange(QPainter& painter) const {
    const Theme theme(palette());
    QRectF held = m_plot->axisRect()->rect();
    held.setLeft(m_plot->xAxis->coordToPixel(m_format->lowestExponent));
    held.setRight(m_plot->xAxis->coordToPixel(std::ilogb(m_format->limit) + 1));
    painter.fillRect(held, mix(theme.canvas, theme.text, 0.045F));
    painter.setPen(theme.caution);
    painter.drawLine(held.topRight(), held.bottomRight());
    painter.setPen(theme.faintText);
    painter.setFont(fontOf(TypeSize::Small));
    painter.drawText(held.adjusted(4, 1, 0, 0), Qt::AlignTop, toQt(m_format->name));
}

void ExponentPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        restyle();
    QWidget::changeEvent(event);
}

void ExponentPlot::restyle() {
    stylePlot(*m_plot, Theme(palette()));
    m_fitting->setBrush(bandHue);
    m_lost->setBrush(pastLimitHue);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace halfscope::ui
