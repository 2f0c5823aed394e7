#include "ui/widgets/table_model.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>

namespace halfscope::ui {
namespace {

QSortFilterProxyModel& sorterOf(const QTreeView& view) {
    return *qobject_cast<QSortFilterProxyModel*>(view.model());
}

} // namespace

void TableModel::setRows(int count, Cell cell) {
    const QScopedValueRollback changing(m_isChanging, true);
    if (count < m_rows) {
        beginRemoveRows({}, count, m_rows - 1);
        m_rows = count;
        endRemoveRows();
    }
    m_cell = std::move(cell);
    if (m_rows > 0)
        emit dataChanged(index(0, 0), index(m_rows - 1, columnCount({}) - 1));
    if (count > m_rows) {
        beginInsertRows({}, m_rows, count - 1);
        m_rows = count;
        endInsertRows();
    }
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    if (role == Qt::TextAlignmentRole && m_rightAligned.contains(index.column()))
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    const QVariant value = m_cell(index.row(), index.column(), role);
    return role == sortRole && !value.isValid() ? data(index, Qt::DisplayRole) : value;
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole && m_rightAligned.contains(section))
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? m_headers.value(section) : QVariant();
}

Qt::ItemFlags TableModel::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index) |
           (data(index, Qt::CheckStateRole).isValid() ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

bool TableModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable))
        return false;
    emit toggled(index.row(), value.toInt() != Qt::Unchecked);
    return true;
}

TableView::TableView(const QString& name, const QStringList& headers, int widestColumn, QWidget* parent)
    : QTreeView(parent), m_table(new TableModel(headers, this)) {
    auto* sorter = new QSortFilterProxyModel(this);
    sorter->setSourceModel(m_table);
    sorter->setSortRole(TableModel::sortRole);
    setModel(sorter);
    setAccessibleName(name);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setTextElideMode(Qt::ElideMiddle);
    setSelectionMode(ExtendedSelection);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    header()->setStretchLastSection(false);
    header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("8.888e+088"));
    header()->setSectionResizeMode(widestColumn, QHeaderView::Stretch);
}

std::vector<int> TableView::selectedRows() const {
    std::vector<int> rows;
    for (const QItemSelectionRange& range : selectionModel()->selection())
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.push_back(sorterOf(*this).mapToSource(model()->index(row, 0)).row());
    return rows;
}

void TableView::selectRow(int row) {
    const QScopedValueRollback quiet(m_isSelectingQuietly, true);
    const QModelIndex index = sorterOf(*this).mapFromSource(m_table->index(row, 0));
    if (index.isValid())
        setCurrentIndex(index);
    else
        clearSelection();
}

void TableView::holdNumbers(int column, const QString& widest) {
    constexpr int padding = 16;
    const QString heading = m_table->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
    m_table->alignRight(column);
    header()->setSectionResizeMode(column, QHeaderView::Fixed);
    header()->resizeSection(
        column, std::max(fontMetrics().horizontalAdvance(widest), fontMetrics().horizontalAdvance(heading)) + padding);
}

void TableView::setPlaceholder(const QString& text) {
    m_placeholder = text;
    viewport()->update();
}

void TableView::paintEvent(QPaintEvent* event) {
    QTreeView::paintEvent(event);
    if (model()->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(palette().placeholderText().color());
    painter.drawText(viewport()->rect().adjusted(16, 8, -16, -8), Qt::AlignCenter | Qt::TextWordWrap, m_placeholder);
}

void TableView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTreeView::selectionChanged(selected, deselected);
    if (!m_isSelectingQuietly && !m_table->isChanging())
        emit rowsChosen();
}

} // namespace halfscope::ui
