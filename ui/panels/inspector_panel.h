#pragma once

#include "ui/findings/depth_strip.h"
#include "ui/panels/inspector_pages.h"
#include "ui/panels/panel.h"
#include "ui/panels/precision_switch.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/exponent_plot.h"

#include <QTextBrowser>

namespace halfscope::ui {

/// All that is known of the selection, with links to its neighbours.
class InspectorPanel final : public Panel {
    Q_OBJECT

public:
    /// The strip knows why values are large.
    InspectorPanel(Document& document, const DepthStrip& strip);

signals:
    void saveWeightRequested(ValueId weight);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void showHistogram();
    void findCosts();
    void follow(const QUrl& link);
    void measureSelectedWeight();

    const DepthStrip& m_strip;
    ElidedLabel* m_title = new ElidedLabel(Qt::ElideMiddle);
    PrecisionSwitch* m_switch;
    QTextBrowser* m_page = new QTextBrowser;
    ExponentPlot* m_plot = nullptr; ///< Made when first needed.
    std::optional<Selected> m_shown;
    PageExtras m_extras;
    BackgroundJob m_job;
    BackgroundJob m_costJob;
};

} // namespace halfscope::ui
