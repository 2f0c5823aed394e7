#pragma once

#include "core/cost/copy_causes.h"
#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// Where nodes are predicted to run and why: the causes of copies, and the fallbacks.
class PlacementPanel final : public Panel {
    Q_OBJECT

public:
    explicit PlacementPanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void showCauses(std::vector<CopyCause> causes);
    void showChosenCause();

    QComboBox* m_subject = makeChoice("Which model is placed", {"As planned", "As it is"});
    QLabel* m_summary = makeNote();
    QLabel* m_warnings = makeNote();
    TableView* m_causeTable = new TableView("Causes of copies", {"Copies", "Cause"}, 1);
    QLabel* m_remedy = makeHint();
    TableView* m_fallbackTable = new TableView("Fallbacks to the CPU", {"Falls back to the CPU", "Why"}, 1);
    SubjectPtr m_placedSubject; ///< Whose nodes the causes name.
    std::vector<CopyCause> m_causes;
    std::vector<NodeId> m_fallbacks; ///< For each row, the node that is drawn for it.
    BackgroundJob m_job;
};

} // namespace halfscope::ui
