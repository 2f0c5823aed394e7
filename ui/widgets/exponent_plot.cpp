#include "ui/widgets/exponent_plot.h"

#include "ui/widgets/swatches.h"

#include "ui/widgets/plot_style.h"
#include <qcustomplot.h>

namespace halfscope::ui {

ExponentPlot::ExponentPlot(QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot), m_fitting(new QCPBars(m_plot->xAxis, m_plot->yAxis)),
      m_lost(new QCPBars(m_plot->xAxis, m_plot->yAxis)) {
    setAccessibleName("Histogram of magnitudes");
    setMinimumHeight(90);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);

    m_plot->yAxis->setScaleType(QCPAxis::stLogarithmic);
    m_plot->yAxis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
    m_plot->yAxis->ticker()->setTickCount(3);
    m_plot->yAxis->setSubTicks(false);
    for (QCPBars* bars : {m_fitting, m_lost}) {
        bars->setWidth(0.85);
        bars->setBaseValue(0.5);
        bars->setPen(Qt::NoPen);
    }
    restyle();
}

void ExponentPlot::setCounts(const std::map<int, std::uint64_t>& byExponent, const HalfFormat& format) {
    const int lowestExponent = format.lowestExponent;
    const int highestExponent = std::ilogb(format.limit);
    const bool isHalf = format.element == ElementType::Float16;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    ticker->addTicks(
        {{lowestExponent, isHalf ? "6e-8" : "9e-41"}, {0, "1"}, {highestExponent + 1, isHalf ? "65504" : "3e38"}});
    m_plot->xAxis->setTicker(ticker);
    m_fitting->data()->clear();
    m_lost->data()->clear();
    QCPRange exponents(lowestExponent - 4, highestExponent + 6);
    double most = 1;
    for (const auto& [exponent, count] : byExponent) {
        (exponent < lowestExponent || exponent > highestExponent ? m_lost : m_fitting)
            ->addData(exponent + 0.5, static_cast<double>(count));
        exponents.expand(QCPRange(exponent - 1, exponent + 2));
        most = std::max(most, static_cast<double>(count));
    }
    m_plot->xAxis->setRange(exponents);
    m_plot->yAxis->setRange(0.5, most * 3);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void ExponentPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        restyle();
    QWidget::changeEvent(event);
}

void ExponentPlot::restyle() {
    stylePlot(*m_plot, Theme(palette()));
    m_fitting->setBrush(swatchOf(RiskLevel::Safe).hue);
    m_lost->setBrush(swatchOf(RiskLevel::Overflow).hue);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace halfscope::ui
