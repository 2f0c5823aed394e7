#include "ui/panels/panel.h"

#include "ui/widgets/controls.h"

namespace halfscope::ui {

Panel::Panel(const QString& name, const QString& hint) : m_pages(new QStackedWidget), m_content(new QVBoxLayout) {
    setAccessibleName(name);
    QLabel* empty = makeNote(hint);
    empty->setAlignment(Qt::AlignCenter);
    empty->setMargin(16);
    empty->setForegroundRole(QPalette::PlaceholderText);
    auto* page = new QWidget;
    page->setLayout(m_content);
    m_content->setContentsMargins(8, 6, 8, 6);
    m_pages->addWidget(empty);
    m_pages->addWidget(page);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_pages);
}

void Panel::setDocument(Document* document) {
    if (m_document) {
        m_document->disconnect(this);
        m_document->selection().disconnect(this);
        m_document->profileRun().disconnect(this);
        m_document->exportRun().disconnect(this);
        m_document->checkRun().disconnect(this);
    }
    m_document = document;
    if (document) {
        connect(document, &Document::analysisChanged, this, [this](bool isNewOutline) {
            m_isNewModel = m_isNewModel || isNewOutline;
            refresh();
        });
        connect(&document->selection(), &Selection::changed, this, [this] {
            m_isStale = m_isStale || !m_isInSight;
            if (!m_isStale)
                showSelection();
        });
        connectTo(*document);
    }
    m_isNewModel = true;
    refresh();
}

void Panel::takeFocus() {
    setFocus();
    focusNextChild();
}

void Panel::refresh() {
    m_pages->setCurrentIndex(document() ? 1 : 0);
    m_isStale = !document() || !m_isInSight;
    if (m_isStale)
        return;
    showAnalysis(std::exchange(m_isNewModel, false));
    showSelection();
}

void Panel::setInSight(bool isInSight) {
    m_isInSight = isInSight;
    if (m_isStale)
        refresh();
}

} // namespace halfscope::ui
