#pragma once

#include "ui/document/document.h"

#include <QToolButton>

namespace halfscope::ui {

/// Half precision or float32 for the selection, and the way back to the automatic choice.
class PrecisionSwitch final : public QWidget {
    Q_OBJECT

public:
    explicit PrecisionSwitch(Document& document);

    /// It hides itself where there is nothing to choose.
    void showSelection();

private:
    Document& m_document;
    QToolButton* m_half = new QToolButton;
    QToolButton* m_full = new QToolButton;
    QToolButton* m_automatic = new QToolButton;
};

} // namespace halfscope::ui
