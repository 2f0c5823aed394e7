#pragma once

#include <QWidget>

#include "core/model/half_format.h"
#include <cstdint>
#include <map>

class QCPBars;
class QCustomPlot;

namespace halfscope::ui {

/// How many elements have each binary exponent, against the range of a half format.
class ExponentPlot final : public QWidget {
    Q_OBJECT

public:
    explicit ExponentPlot(QWidget* parent = nullptr);

    void setCounts(const std::map<int, std::uint64_t>& byExponent, const HalfFormat& format);

protected:
    void changeEvent(QEvent* event) override;

private:
    void restyle();
    void paintRange(QPainter& painter) const;

    QCustomPlot* m_plot;
    QCPBars* m_fitting;
    QCPBars* m_lost;
    const HalfFormat* m_format = &float16;
};

} // namespace halfscope::ui
