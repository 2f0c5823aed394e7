#pragma once

#include "ui/document/document.h"

#include <QPointer>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace halfscope::ui {

/// The content of a dock. It follows the current document, and does no work while it is hidden.
class Panel : public QWidget {
    Q_OBJECT

public:
    /// `hint` stands in for the content until a model is open.
    Panel(const QString& name, const QString& hint);

    void setDocument(Document* document);
    /// A dock behind another one's tab still counts as visible to Qt, so the window says when it is in sight.
    void setInSight(bool isInSight);
    /// Gives the keyboard to its first control.
    void takeFocus();

protected:
    /// Null unless a model is loaded.
    [[nodiscard]] Document* document() const {
        return m_document && m_document->isLoaded() ? m_document.get() : nullptr;
    }
    [[nodiscard]] QVBoxLayout& content() const { return *m_content; }

    /// Each is called only with a document. `isNewModel` also holds after a change of tab or outline.
    virtual void showAnalysis(bool isNewModel) = 0;
    virtual void showSelection() {}
    /// For further signals. They are cut when the document changes.
    virtual void connectTo(Document& /*document*/) {}

private:
    void refresh();

    QPointer<Document> m_document;
    QStackedWidget* m_pages;
    QVBoxLayout* m_content;
    bool m_isNewModel = false;
    bool m_isStale = false;
    bool m_isInSight = false;
};

} // namespace halfscope::ui
