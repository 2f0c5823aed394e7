#pragma once

#include "ui/document/document.h"

#include <QVBoxLayout>
#include <QWidget>

namespace halfscope::ui {

/// A view of one document that does no work while it is hidden. It must be deleted before the document.
class Panel : public QWidget {
    Q_OBJECT

public:
    Panel(Document& document, const QString& name);

protected:
    [[nodiscard]] Document& document() const { return m_document; }
    [[nodiscard]] QVBoxLayout& content() const { return *m_content; }

    /// Each is called only once the model is loaded. `isNewModel` also holds after a change of outline.
    virtual void showAnalysis(bool isNewModel) = 0;
    virtual void showSelection() {}

    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    Document& m_document;
    QVBoxLayout* m_content;
    bool m_isNewModel = true;
    bool m_isStale = true;
};

} // namespace halfscope::ui
