#include "ui/panels/precision_switch.h"

#include "ui/document/block_commands.h"
#include "ui/widgets/qt_text.h"
#include "ui/widgets/theme.h"

#include <QHBoxLayout>

namespace halfscope::ui {

PrecisionSwitch::PrecisionSwitch(Document& document) : m_document(document) {
    m_half->setAccessibleName("Convert the selection");
    m_full->setAccessibleName("Keep the selection in float32");
    m_full->setText("float32");
    m_full->setToolTip("Keep it in float32 (B in the graph)");
    m_automatic->setText("Automatic");
    m_automatic->setToolTip("Take your own choice back (A in the graph)");
    m_automatic->setAutoRaise(true);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(gridStep / 2);
    for (QToolButton* button : {m_half, m_full}) {
        button->setCheckable(true);
        button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
        row->addWidget(button);
        connect(button, &QToolButton::clicked, this, [this, keeps = button == m_full] {
            setSelectionBlocked(m_document, keeps);
            showSelection();
        });
    }
    row->addWidget(m_automatic);
    connect(m_automatic, &QToolButton::clicked, this, [this] { resetSelection(m_document); });
}

void PrecisionSwitch::showSelection() {
    const Plan& plan = m_document.plan();
    const std::vector<NodeId> nodes = m_document.selection().nodes();
    setVisible(m_document.selection().current().value == none<ValueId> && canBlockSelection(m_document));
    m_half->setText(toQt(plan.half->name));
    m_half->setChecked(std::ranges::none_of(nodes, [&](NodeId node) { return m_document.analysis().isKept(node); }) &&
                       !isSelectionBlocked(m_document));
    m_full->setChecked(isSelectionBlocked(m_document));
    m_automatic->setEnabled(
        std::ranges::any_of(nodes, [&](NodeId node) { return plan.rules.choiceOf(node).has_value(); }));
}

} // namespace halfscope::ui
