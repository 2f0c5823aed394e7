#pragma once

#include "ui/document/document.h"
#include "ui/widgets/table_model.h"
#include <QPointer>

namespace halfscope::ui {

/// For each op type: a tick that blocks it whole, how many of its nodes are at risk, and what blocking would cost.
class OpTable final : public QWidget {
    Q_OBJECT

public:
    OpTable();
    void showFor(Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Row {
        std::string op;
        int nodes = 0;
        int atRisk = 0;
        int blocked = 0;
        std::optional<double> slowdown; ///< As a share of the plan's estimated time.
    };

    static Result<std::vector<Row>> price(std::vector<Row> rows, const Analysis& analysis, const JobContext& job);
    void showRows();
    void startPricing();
    void toggle(int row, bool blocked);

    QPointer<Document> m_document;
    TableView* m_table = new TableView("Op types", {"Op type", "At risk", "Cost"}, 0);
    std::vector<Row> m_rows;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
