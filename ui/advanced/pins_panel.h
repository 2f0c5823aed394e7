#pragma once

#include "core/cost/policies.h"
#include "ui/advanced/estimate_note.h"
#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// The nodes that the user has pinned to a device, and the policies that suggest more.
class PinsPanel final : public Panel {
    Q_OBJECT

public:
    explicit PinsPanel(Document& document);

signals:
    void importRequested();
    void exportRequested(bool includesAutomatic);

private:
    void showAnalysis(bool isNewModel) override;
    void removePins();
    void suggest(Policy policy);
    void editDevices();

    TableView* m_table = new TableView("Pins", {"Device", "Nodes; the first rule that matches wins"}, 1);
    EstimateNote* m_estimate = new EstimateNote;
    QLabel* m_outcome = makeHint();
    BackgroundJob m_job;
};

} // namespace halfscope::ui
