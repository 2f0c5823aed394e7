#pragma once

#include "ui/compare/comparison.h"
#include "ui/widgets/table_model.h"

namespace halfscope::ui {

/// The differences, one row for each group, below the places where values part.
class DifferenceList final : public QWidget {
    Q_OBJECT

public:
    DifferenceList();

    /// `parting` may be null.
    void setComparison(const Comparison& comparison, const Parting* parting);
    /// Chooses the next row that has a place, or the one before, and starts over at either end.
    void step(bool isForward);
    void chooseFirst();

signals:
    void chosen(const ChangeGroup& group);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Row {
        Swatch swatch;
        ChangeGroup group;
    };

    TableView* m_table;
    std::shared_ptr<const std::vector<Row>> m_rows = std::make_shared<std::vector<Row>>();
};

} // namespace halfscope::ui
