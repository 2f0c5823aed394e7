#include "ui/advanced/placement_panel.h"

#include "core/placement/reasons.h"
#include "ui/panels/node_rows.h"
#include "ui/widgets/qt_text.h"

#include <QHeaderView>

namespace halfscope::ui {

PlacementPanel::PlacementPanel(Document& document) : Panel(document, "Placement") {
    connect(m_subject, &QComboBox::activated, this,
            [&document](int index) { document.analyser().setPlacesPlan(index == 0); });
    connect(m_causeTable, &TableView::rowsChosen, this, [this, &document] {
        showChosenCause();
        if (const std::vector<int> rows = m_causeTable->selectedRows(); !rows.empty())
            document.selection().selectNodes(document.analysis().drawnNodesOf(m_causes[rows.front()].nodes));
    });
    connect(m_fallbackTable, &TableView::rowsChosen, this,
            [this, &document] { selectRows(document, *m_fallbackTable, m_fallbacks); });
    m_summary->setAccessibleName("Placement summary");
    m_causeTable->setPlaceholder("Nothing is copied between the CPU and the GPU.");
    m_causeTable->setTextElideMode(Qt::ElideRight);
    m_causeTable->holdNumbers(0, "88,888 copies, 888.8 MB");
    m_fallbackTable->setPlaceholder("Only shape work runs on the CPU, which is harmless.");
    m_fallbackTable->header()->resizeSection(0, 240);

    content().addLayout(makeRow({m_summary, m_subject}));
    content().addWidget(m_warnings);
    content().addWidget(m_causeTable, 1);
    content().addWidget(m_remedy);
    content().addWidget(m_fallbackTable, 1);
}

void PlacementPanel::showAnalysis(bool /*isNewModel*/) {
    const Analysis& analysis = document().analysis();
    const Placement& placement = *analysis.placed.placement;
    const Model& model = analysis.placed.model();
    m_subject->setCurrentIndex(analysis.placed.isPlanned ? 0 : 1);
    m_subject->setEnabled(!analysis.view.showsFused);
    std::vector<NodeId> fallbacks;
    std::ranges::copy_if(model.nodes.ids(), std::back_inserter(fallbacks),
                         [&](NodeId node) { return missesGpu(placement.sites[node]); });
    m_summary->setText(toQt(formatted(
        "Predicted with optimization off: {} on {}, {} on the CPU for shapes, {}.",
        formatCount(std::ranges::count_if(placement.sites, isOnGpu)), placement.gpu->title,
        formatCount(std::ranges::count(placement.sites, Site::ShapeWork)), countOf(fallbacks.size(), "fallback"))));
    showWarnings(*m_warnings, placementWarnings(model, placement));
    m_fallbacks = showReasons(analysis, *m_fallbackTable, fallbacks, false);

    if (std::exchange(m_placedSubject, analysis.placed.plan->subject) != analysis.placed.plan->subject)
        showCauses({});
    const auto find = [analysis](const JobContext&) {
        return analysis.placedWork().get().map([&](const WorkPtr& work) {
            return findCopyCauses(analysis.placed.model(), *analysis.placed.placement, *work);
        });
    };
    m_job.replace(find, [this](const Result<std::vector<CopyCause>>& causes) {
        showCauses(causes.value_or(std::vector<CopyCause>()));
    });
}

void PlacementPanel::showSelection() {
    showSelectedRow(document(), *m_fallbackTable, m_fallbacks);
}

void PlacementPanel::showCauses(std::vector<CopyCause> causes) {
    m_causes = std::move(causes);
    m_causeTable->table().setRows(
        static_cast<int>(m_causes.size()), [causes = m_causes](int row, int column, int role) -> QVariant {
            const CopyCause& cause = causes[row];
            if (role == TableModel::sortRole && column == 0)
                return static_cast<qulonglong>(cause.copies);
            if (role == Qt::ToolTipRole)
                return plainToolTip(sentence(cause.cause) + '\n' + toQt(cause.remedy));
            return role == Qt::DisplayRole ? toQt(column == 0 ? cause.title() : cause.cause) : QVariant();
        });
    showChosenCause();
}

void PlacementPanel::showChosenCause() {
    const std::vector<int> rows = m_causeTable->selectedRows();
    m_remedy->setText(m_causes.empty() ? ""
                                       : toQt(formatted("{}: {}", rows.empty() ? "Remedy for the first" : "Remedy",
                                                        m_causes[rows.empty() ? 0 : rows.front()].remedy)));
}

} // namespace halfscope::ui
