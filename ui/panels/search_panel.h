#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table_model.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

namespace halfscope::ui {

/// The nodes that match what the user types in the search field.
class SearchPanel final : public Panel {
    Q_OBJECT

public:
    SearchPanel(Document& document, QLineEdit& query);

signals:
    void searched();
    void closed();

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    void startSearch();
    void showResults(std::vector<NodeId> results);
    void selectNext();

    QLineEdit& m_query;
    QCheckBox* m_isRegex = new QCheckBox("Regex");
    QComboBox* m_filter = new QComboBox;
    TableView* m_table = new TableView("Search results", {"Node", "Peak"}, 0);
    QLabel* m_count = new QLabel;
    QPushButton* m_blockAll;
    std::vector<NodeId> m_results;
    BackgroundJob m_job;
};

} // namespace halfscope::ui
