#include "ui/panels/node_rows.h"

#include "core/base/brief_text.h"
#include "core/placement/reasons.h"
#include "core/precision/block_edits.h"
#include "ui/widgets/qt_text.h"

#include <QGuiApplication>

namespace halfscope::ui {
namespace {

QVariant peakCell(const Analysis& analysis, NodeId node, int role) {
    const ItemId item = analysis.outline->itemOf[node];
    const ItemFacts facts = analysis.outline->items[item].node == node ? (*analysis.facts)[item] : ItemFacts();
    const Swatch swatch = swatchOf(facts, ColorMode::Risk);
    const bool isMask = analysis.plan->risks.ofNode[node].kind == RiskKind::Mask;
    const float peak = facts.peak;
    switch (role) {
    case Qt::DisplayRole: return swatch.glyph + ' ' + (isMask ? "mask" : toQt(peak > 0 ? formatBrief(peak) : ""));
    case Qt::ForegroundRole: return inkOf(swatch);
    case TableModel::sortRole: return peak;
    default: return {};
    }
}

std::vector<NodeId> chosenNodes(const TableView& view, const std::vector<NodeId>& nodes) {
    std::vector<NodeId> chosen;
    for (const int row : view.selectedRows())
        chosen.push_back(nodes[row]);
    return chosen;
}

} // namespace

QColor inkOf(const Swatch& swatch) {
    const Theme theme(QGuiApplication::palette());
    if (swatch.isNeutral())
        return theme.faintText;
    return swatch.hue == breakingSwatch().hue ? theme.danger : theme.caution;
}

void showNodeRows(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes) {
    view.table().setRows(static_cast<int>(nodes.size()), [analysis, nodes](int row, int column, int role) -> QVariant {
        const Plan& plan = *analysis.plan;
        const NodeId node = nodes[row];
        if (role == Qt::ToolTipRole)
            return plainToolTip(toQt(plan.model().nodes[node].id) + '\n' + sentence(explain(plan, node)));
        if (column == 1)
            return peakCell(analysis, node, role);
        if (role == Qt::CheckStateRole && isBlockable(plan, node))
            return analysis.isKept(node) ? Qt::Checked : Qt::Unchecked;
        return role == Qt::DisplayRole ? toQt(asTrail(plan.model().nodes[node].id)) : QVariant();
    });
}

std::vector<NodeId> showReasons(const Analysis& analysis, TableView& view, const std::vector<NodeId>& nodes,
                                bool isDifference) {
    view.table().setRows(static_cast<int>(nodes.size()),
                         [placed = analysis.placed, nodes, isDifference](int row, int column, int role) -> QVariant {
                             const NodeId node = nodes[row];
                             if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
                                 return {};
                             const char* measured =
                                 isOnCpu(placed.placement->sites[node]) ? "On the GPU, though " : "On the CPU, though ";
                             const QString text =
                                 toQt(column == 0 ? placed.model().nodes[node].id
                                                  : (isDifference ? measured : "") + explain(*placed.placement, node));
                             return role == Qt::ToolTipRole ? plainToolTip(text) : text;
                         });
    return analysis.drawnNodesOf(nodes);
}

void selectRows(Document& document, const TableView& view, const std::vector<NodeId>& nodes) {
    if (std::vector<NodeId> chosen = chosenNodes(view, nodes); !chosen.empty())
        document.selection().selectNodes(std::move(chosen));
}

void showSelectedRow(Document& document, TableView& view, const std::vector<NodeId>& nodes) {
    if (chosenNodes(view, nodes) == document.selection().current().nodes)
        return;
    const auto found = std::ranges::find(nodes, document.selection().onlyNode());
    view.selectRow(found == nodes.end() ? -1 : static_cast<int>(found - nodes.begin()));
}

} // namespace halfscope::ui
