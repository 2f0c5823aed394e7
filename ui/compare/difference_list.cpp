#include "ui/compare/difference_list.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QHeaderView>
#include <QVBoxLayout>

namespace halfscope::ui {
namespace {

enum Column : std::uint8_t { ChangeColumn, CountColumn, WhatColumn, WhereColumn };

QString textOf(const Swatch& swatch, const ChangeGroup& group, int column) {
    switch (column) {
    case ChangeColumn: return swatch.glyph + "  " + swatch.name.first(1).toUpper() + swatch.name.sliced(1);
    case CountColumn: return toQt(formatCount(group.count));
    case WhatColumn: return toQt(group.what);
    default: return toQt(asTrail(group.place));
    }
}

} // namespace

DifferenceList::DifferenceList()
    : m_table(new TableView("Differences", {"Change", "Count", "What", "Where"}, WhatColumn)) {
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setSortingEnabled(false);
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->header()->setSectionResizeMode(ChangeColumn, QHeaderView::ResizeToContents);
    m_table->header()->setSectionResizeMode(CountColumn, QHeaderView::ResizeToContents);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    setFocusProxy(m_table);
    connect(m_table, &TableView::rowsChosen, this, [this] {
        for (const int row : m_table->selectedRows())
            emit chosen((*m_rows)[row].group);
    });
}

void DifferenceList::setComparison(const Comparison& comparison, const Parting* parting) {
    auto rows = std::make_shared<std::vector<Row>>();
    const auto addPlace = [&](const Swatch& swatch, NodeId id) {
        const Node& node = comparison.difference->first->nodes[id];
        const std::string what = formatted("{}: {}", printable(node.op), comparison.describe(0, id));
        rows->push_back({swatch, {.count = 1, .what = what, .place = node.id, .inFirst = {id}}});
    };
    if (parting && parting->node != none<NodeId>) {
        addPlace(partingSwatch(), parting->node);
        for (const NodeId node : parting->growing)
            if (node != parting->node)
                addPlace(growthSwatch(), node);
    }
    for (const ChangeGroup& group : comparison.groups)
        rows->push_back({group.replacements > 0 ? Swatch{swatchOf(Change::Added).hue, "±", toQt(group.key())}
                                                : swatchOf(group.change),
                         group});

    m_rows = rows;
    m_table->selectRow(-1);
    m_table->setPlaceholder("No differences");
    m_table->table().setRows(static_cast<int>(rows->size()), [rows](int row, int column, int role) -> QVariant {
        const auto& [swatch, group] = (*rows)[row];
        if (role == Qt::DisplayRole)
            return textOf(swatch, group, column);
        if (role == Qt::ToolTipRole && column >= WhatColumn)
            return plainToolTip(textOf(swatch, group, column));
        if (role == Qt::ForegroundRole && column == ChangeColumn)
            return Theme(QApplication::palette()).ink(swatch.hue);
        if (role == Qt::TextAlignmentRole && column == CountColumn)
            return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        if (role == Qt::SizeHintRole && column <= CountColumn)
            return QSize(QFontMetrics(QApplication::font()).horizontalAdvance(textOf(swatch, group, column)) +
                             (3 * gridStep),
                         rowHeight);
        return {};
    });
}

void DifferenceList::resizeEvent(QResizeEvent* /*event*/) {
    m_table->setColumnWidth(WhereColumn, width() * 3 / 10);
}

void DifferenceList::step(bool isForward) {
    const auto count = static_cast<int>(m_rows->size());
    const std::vector<int> selected = m_table->selectedRows();
    int row = isForward ? count - 1 : 0;
    if (!selected.empty())
        row = selected.front();
    for (int tried = 0; tried < count; ++tried) {
        row = (row + (isForward ? 1 : count - 1)) % count;
        const ChangeGroup& group = (*m_rows)[row].group;
        if (!group.inFirst.empty() || !group.inSecond.empty() || group.endOfFirst != none<ValueId> ||
            group.endOfSecond != none<ValueId>) {
            m_table->selectRow(row);
            emit chosen(group);
            return;
        }
    }
}

void DifferenceList::chooseFirst() {
    m_table->selectRow(-1);
    step(true);
}

} // namespace halfscope::ui
