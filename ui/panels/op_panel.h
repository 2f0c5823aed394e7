#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// For each op type: a tick that keeps it whole in float32, how many of its nodes are, and what that would cost.
class OpPanel final : public Panel {
    Q_OBJECT

public:
    explicit OpPanel(Document& document);

private:
    struct Row {
        std::string op;
        int nodes = 0;
        int blocked = 0;
        std::optional<double> slowdown; ///< As a share of the plan's estimated time.
    };

    static Result<std::vector<Row>> price(std::vector<Row> rows, const Analysis& analysis, const JobContext& job);
    void showAnalysis(bool isNewModel) override;
    void showRows();
    void toggle(int row, bool blocked);

    TableView* m_table = new TableView("Op types", {"Keep in float32", "Nodes", "Time"}, 0);
    std::vector<Row> m_rows;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
