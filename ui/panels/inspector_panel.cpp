#include "ui/panels/inspector_panel.h"

#include <QEvent>
#include <QScrollBar>

namespace halfscope::ui {

InspectorPanel::InspectorPanel()
    : Panel("Inspector", "Open a model, then select a node to see why it has its precision.") {
    m_page->setAccessibleName("Details of the selection");
    m_page->setOpenLinks(false);
    m_page->document()->setDocumentMargin(8);
    connect(m_page, &QTextBrowser::anchorClicked, this, &InspectorPanel::follow);
    content().addWidget(m_page);
}

void InspectorPanel::showAnalysis(bool isNewModel) {
    if (isNewModel)
        m_shown.reset();
}

void InspectorPanel::showSelection() {
    const Selected& selected = document()->selection().current();
    const bool isSame = m_shown == selected;
    if (!isSame) {
        m_shown = selected;
        m_extras = {.showsDocumentation = m_extras.showsDocumentation};
        m_job.abandon();
        if (m_plot)
            m_plot->hide();
    }
    const int scrolled = isSame ? m_page->verticalScrollBar()->value() : 0;
    m_page->setHtml(describeSelection(document()->analysis(), selected, m_extras, palette()));
    m_page->verticalScrollBar()->setValue(scrolled);
}

void InspectorPanel::follow(const QUrl& link) {
    const std::uint32_t index = link.path().toUInt();
    if (link.scheme() == "node") {
        document()->selection().selectNodes({NodeId{index}});
    } else if (link.scheme() == "value") {
        document()->selection().selectValue(ValueId{index});
    } else {
        if (link.path() == "statistics")
            measureSelectedWeight();
        else
            m_extras.showsDocumentation = !m_extras.showsDocumentation;
        showSelection();
    }
}

void InspectorPanel::measureSelectedWeight() {
    const ModelPtr model = document()->plan().subject->model;
    const Selected selected = document()->selection().current();
    m_extras.isMeasuring = true;
    const auto work = [model, weight = selected.value](const JobContext& job) {
        return measureWeight(*model, weight, job);
    };
    m_job.replace(work, [this, model, selected](const Result<WeightStatistics>& statistics) {
        if (!document() || &document()->model() != model.get() || document()->selection().current() != selected)
            return;
        m_extras.statistics = statistics;
        if (statistics) {
            if (!m_plot) {
                m_plot = new ExponentPlot;
                m_plot->setFixedHeight(130);
                content().addWidget(m_plot);
            }
            m_plot->setCounts(statistics->byExponent, *document()->plan().half);
            m_plot->show();
        }
        showSelection();
    });
}

void InspectorPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange && document())
        showSelection();
    Panel::changeEvent(event);
}

} // namespace halfscope::ui
