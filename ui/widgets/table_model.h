#pragma once

#include <QAbstractTableModel>
#include <QStringList>
#include <QTreeView>

#include <functional>

namespace halfscope::ui {

/// A flat table whose cells are worked out only when they are shown.
class TableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    /// What a cell is sorted by.
    static constexpr int sortRole = Qt::UserRole;

    /// It must hold all that it reads, since it outlives the call that sets it.
    using Cell = std::function<QVariant(int row, int column, int role)>;

    TableModel(QStringList headers, QObject* parent) : QAbstractTableModel(parent), m_headers(std::move(headers)) {}

    /// The view keeps its scroll position and selection.
    void setRows(int count, Cell cell);
    void alignRight(int column) { m_rightAligned << column; }
    [[nodiscard]] bool isChanging() const { return m_isChanging; }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_rows; }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_headers.size());
    }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    /// The user clicked a row's check box. The row changes only when it is set again.
    void toggled(int row, bool isChecked);

private:
    QStringList m_headers;
    QList<int> m_rightAligned;
    int m_rows = 0;
    Cell m_cell;
    bool m_isChanging = false;
};

/// A sortable view of a TableModel, which speaks in the model's rows.
class TableView final : public QTreeView {
    Q_OBJECT

public:
    TableView(const QString& name, const QStringList& headers, int widestColumn, QWidget* parent = nullptr);

    [[nodiscard]] TableModel& table() const { return *m_table; }
    [[nodiscard]] std::vector<int> selectedRows() const;
    /// Does not emit rowsChosen().
    void selectRow(int row);
    /// Aligns a column to the right, and makes it as wide as `widest`, so that no number is cut.
    void holdNumbers(int column, const QString& widest = "-888,888");
    /// Shown while there are no rows.
    void setPlaceholder(const QString& text);

signals:
    void rowsChosen();

protected:
    void paintEvent(QPaintEvent* event) override;
    void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

private:
    TableModel* m_table;
    QString m_placeholder;
    bool m_isSelectingQuietly = false;
};

} // namespace halfscope::ui
