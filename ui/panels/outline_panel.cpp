#include "ui/panels/outline_panel.h"

#include "core/base/brief_text.h"
#include "ui/graph/box_style.h"
#include "ui/panels/node_rows.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace halfscope::ui {

void OutlineModel::setAnalysis(const Analysis& analysis) {
    if (analysis.outline != m_analysis.outline) {
        beginResetModel();
        m_analysis = analysis;
        endResetModel();
        return;
    }
    m_analysis = analysis;
    // Any row at any depth may have changed, and a signal for each group would take far longer.
    emit layoutAboutToBeChanged();
    emit layoutChanged();
}

QModelIndex OutlineModel::indexOf(ItemId item, int column) const {
    return item == rootItem ? QModelIndex()
                            : createIndex(static_cast<int>(m_analysis.outline->items[item].position), column,
                                          static_cast<quintptr>(item));
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? indexOf(m_analysis.outline->items[itemAt(parent)].children[row], column)
                                         : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOf(m_analysis.outline->items[itemAt(child)].parent) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    return m_analysis.outline && parent.column() <= 0
               ? static_cast<int>(m_analysis.outline->items[itemAt(parent)].children.size())
               : 0;
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Item& item = m_analysis.outline->items[itemAt(index)];
    const ItemFacts& facts = (*m_analysis.facts)[itemAt(index)];
    if (index.column() == 0) {
        const bool hasOwnName = item.kind == Item::Kind::Node && !item.detail.empty();
        const QString name =
            item.detail.starts_with(item.label) ? toQt(item.detail) : titleOf(item) + "  " + toQt(item.detail);
        return role == Qt::DisplayRole ? (hasOwnName ? name : titleOf(item)) : QVariant();
    }
    const Swatch swatch = swatchOf(facts, ColorMode::Risk);
    switch (role) {
    case Qt::DisplayRole: return (swatch.glyph + ' ' + (facts.peak > 0 ? toQt(formatBrief(facts.peak)) : "")).trimmed();
    case Qt::TextAlignmentRole: return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    case Qt::ForegroundRole: return inkOf(swatch);
    case Qt::ToolTipRole:
    case Qt::AccessibleTextRole: return facts.peak > 0 || facts.breaking > 0 ? swatch.name : QVariant();
    default: return {};
    }
}

OutlinePanel::OutlinePanel(Document& document) : Panel(document, "Outline") {
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setTextElideMode(Qt::ElideMiddle);
    setFocusProxy(m_tree);
    m_tree->setAccessibleName("Outline tree");
    m_tree->setModel(m_model);
    m_tree->setHeaderHidden(true);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(14);
    m_tree->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_tree->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("▲ 888,888    "));
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this, &document] {
        if (!m_isFollowing)
            document.selection().selectItems(chosenItems(), Selection::Reveal::Yes);
    });
    content().addWidget(m_tree);
}

std::vector<ItemId> OutlinePanel::chosenItems() const {
    std::vector<ItemId> items;
    std::ranges::transform(m_tree->selectionModel()->selectedRows(), std::back_inserter(items), OutlineModel::itemAt);
    std::ranges::sort(items);
    return items;
}

void OutlinePanel::showAnalysis(bool /*isNewModel*/) {
    const QScopedValueRollback following(m_isFollowing, true);
    m_model->setAnalysis(document().analysis());
}

void OutlinePanel::showSelection() {
    constexpr std::size_t mostMarked = 200;
    const std::vector<ItemId>& items = document().selection().current().items;
    if (items == chosenItems())
        return;
    const QScopedValueRollback following(m_isFollowing, true);
    QItemSelection selection;
    for (const ItemId item : items | std::views::take(mostMarked))
        selection.select(m_model->indexOf(item), m_model->indexOf(item, 1));
    if (!items.empty()) {
        m_tree->setCurrentIndex(m_model->indexOf(items.front()));
        m_tree->scrollTo(m_tree->currentIndex());
    }
    m_tree->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
}

} // namespace halfscope::ui
