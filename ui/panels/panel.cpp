#include "ui/panels/panel.h"

namespace halfscope::ui {

Panel::Panel(Document& document, const QString& name) : m_document(document), m_content(new QVBoxLayout(this)) {
    setAccessibleName(name);
    m_content->setContentsMargins({});
    connect(&document, &Document::analysisChanged, this, [this](bool isNewOutline) {
        m_isNewModel = m_isNewModel || isNewOutline;
        refresh();
    });
    connect(&document.selection(), &Selection::changed, this, [this] {
        m_isStale = m_isStale || !isVisible();
        if (!m_isStale)
            showSelection();
    });
}

void Panel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_isStale)
        refresh();
}

void Panel::refresh() {
    m_isStale = !m_document.isLoaded() || !isVisible();
    if (m_isStale)
        return;
    showAnalysis(std::exchange(m_isNewModel, false));
    showSelection();
}

} // namespace halfscope::ui
