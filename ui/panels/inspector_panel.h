#pragma once

#include "ui/panels/inspector_pages.h"
#include "ui/panels/panel.h"
#include "ui/widgets/exponent_plot.h"

#include <QTextBrowser>

namespace halfscope::ui {

/// All that is known of the selection, with links to its neighbours.
class InspectorPanel final : public Panel {
    Q_OBJECT

public:
    InspectorPanel();

protected:
    void changeEvent(QEvent* event) override;

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void follow(const QUrl& link);
    void measureSelectedWeight();

    QTextBrowser* m_page = new QTextBrowser;
    ExponentPlot* m_plot = nullptr; ///< Made when first needed.
    std::optional<Selected> m_shown;
    PageExtras m_extras;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
