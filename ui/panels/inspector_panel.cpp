#include "ui/panels/inspector_panel.h"

#include "ui/findings/reveal.h"
#include "ui/widgets/theme.h"

#include <QEvent>
#include <QScrollBar>

namespace halfscope::ui {

namespace {

/// The selected tensor, or the selected node's output that has the highest peak.
const TensorProfile* profileOf(const Analysis& analysis, const Selected& selected) {
    std::vector<ValueId> values{selected.value};
    if (selected.value == none<ValueId> && selected.nodes.size() == 1)
        values = analysis.plan->model().nodes[selected.nodes.front()].outputs;
    const TensorProfile* highest = nullptr;
    for (const ValueId value : present(values))
        if (const auto& tensor = analysis.ranges->tensors[value];
            tensor && (!highest || tensor->range.peak() > highest->range.peak()))
            highest = &*tensor;
    return highest;
}

} // namespace

InspectorPanel::InspectorPanel(Document& document, const DepthStrip& strip)
    : Panel(document, "Inspector"), m_strip(strip), m_switch(new PrecisionSwitch(document)) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    m_title->setAccessibleName("Selection");
    m_title->setFont(fontOf(TypeSize::Title, QFont::DemiBold));
    m_page->setAccessibleName("Details of the selection");
    m_page->setFrameShape(QFrame::NoFrame);
    m_page->setOpenLinks(false);
    m_page->setMinimumHeight(2 * rowHeight);
    m_page->document()->setDocumentMargin(0);
    connect(m_page, &QTextBrowser::anchorClicked, this, &InspectorPanel::follow);
    connect(&strip, &DepthStrip::profileChanged, this, [this] {
        if (isVisible() && m_shown)
            showSelection();
    });
    content().setContentsMargins(12, gridStep / 2, gridStep / 2, 0);
    content().setSpacing(gridStep / 2);
    content().addLayout(makeRow({m_title, makeIconButton(Symbol::Close, "Select nothing", this,
                                                         [&document] { document.selection().selectItems({}); })}));
    content().addWidget(m_switch);
    content().addWidget(m_page, 1);
    setFocusProxy(m_page);
}

void InspectorPanel::showAnalysis(bool isNewModel) {
    if (isNewModel)
        m_shown.reset();
    m_extras.costs.reset();
    m_costJob.abandon();
}

void InspectorPanel::findCosts() {
    const auto work = [analysis = document().analysis()](const JobContext&) { return analysis.gatherCosts(); };
    m_costJob.replace(work, [this, outline = document().analysis().outline](Result<OutlineCosts> costs) {
        if (!costs || outline != document().analysis().outline)
            return;
        m_extras.costs = std::make_shared<OutlineCosts>(std::move(*costs));
        showSelection();
    });
}

void InspectorPanel::showSelection() {
    const Selected& selected = document().selection().current();
    const bool isSame = m_shown == selected;
    if (!isSame) {
        m_shown = selected;
        m_extras = {.openSections = m_extras.openSections, .costs = m_extras.costs};
        m_job.abandon();
    }
    const bool isGroup = selected.items.size() == 1 && selected.nodes.empty() && selected.value == none<ValueId>;
    if (isGroup && !m_extras.costs && !m_costJob.isRunning())
        findCosts();
    const NodeId node = document().selection().onlyNode();
    m_extras.jumps = node == none<NodeId> ? std::vector<Jump>() : m_strip.jumpsBehind(node);
    m_title->setText(titleOf(document().analysis(), selected));
    m_switch->showSelection();
    showHistogram();
    const int scrolled = isSame ? m_page->verticalScrollBar()->value() : 0;
    m_page->setHtml(describeSelection(document().analysis(), selected, m_extras, palette()));
    m_page->verticalScrollBar()->setValue(scrolled);
}

void InspectorPanel::showHistogram() {
    std::map<int, std::uint64_t> counts;
    if (m_extras.statistics && *m_extras.statistics)
        counts = (*m_extras.statistics)->byExponent;
    else if (const TensorProfile* tensor = profileOf(document().analysis(), document().selection().current()))
        counts = tensor->exponents.byExponent();
    if (!m_plot && !counts.empty()) {
        m_plot = new ExponentPlot;
        m_plot->setFixedHeight(7 * gridStep);
        content().insertWidget(content().indexOf(m_page), m_plot);
    }
    if (m_plot)
        m_plot->setVisible(!counts.empty() && height() >= 10 * rowHeight); // Words come first.
    if (!counts.empty())
        m_plot->setCounts(counts, *document().plan().half);
}

void InspectorPanel::follow(const QUrl& link) {
    const std::uint32_t index = link.path().toUInt();
    if (link.scheme() == "node") {
        document().selection().selectNodes({NodeId{index}});
    } else if (link.scheme() == "source") {
        revealSourceNode(document(), NodeId{index});
    } else if (link.scheme() == "value") {
        document().selection().selectValue(ValueId{index});
    } else if (link.path() == "save") {
        emit saveWeightRequested(document().selection().current().value);
    } else {
        if (link.path() == "statistics")
            measureSelectedWeight();
        else if (!m_extras.openSections.remove(link.path()))
            m_extras.openSections.insert(link.path());
        showSelection();
    }
}

void InspectorPanel::measureSelectedWeight() {
    const ModelPtr model = document().plan().subject->model;
    const Selected selected = document().selection().current();
    m_extras.isMeasuring = true;
    const auto work = [model, weight = selected.value](const JobContext& job) {
        return measureWeight(*model, weight, job);
    };
    m_job.replace(work, [this, model, selected](const Result<WeightStatistics>& statistics) {
        if (&document().model() != model.get() || document().selection().current() != selected)
            return;
        m_extras.statistics = statistics;
        showSelection();
    });
}

void InspectorPanel::resizeEvent(QResizeEvent* event) {
    Panel::resizeEvent(event);
    if (isVisible() && m_shown)
        showHistogram();
}

void InspectorPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange && isVisible() && document().isLoaded())
        showSelection();
    Panel::changeEvent(event);
}

} // namespace halfscope::ui
