#include "ui/graph/view_controls.h"

#include "ui/graph/overlay.h"

#include <QActionGroup>
#include <QHBoxLayout>
#include <QMenu>
#include <QToolButton>

namespace halfscope::ui {

ViewControls::ViewControls(GraphView& view) : QWidget(&view), m_view(view) {
    constexpr double zoomStep = 1.25;
    setAttribute(Qt::WA_NoMousePropagation);
    setCursor(Qt::ArrowCursor);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2, 2, 2, 2);
    row->setSpacing(0);
    addColourMenu();
    connect(addButton("−", "Zoom out"), &QToolButton::clicked, &view,
            [&view] { view.zoomBy(1 / zoomStep, view.rect().center()); });
    connect(addButton("+", "Zoom in"), &QToolButton::clicked, &view,
            [&view] { view.zoomBy(zoomStep, view.rect().center()); });
    connect(addButton("Fit", "Fit the graph"), &QToolButton::clicked, &view, &GraphView::fit);
}

QToolButton* ViewControls::addButton(const QString& text, const QString& name) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setAccessibleName(name);
    button->setToolTip(name);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setMinimumWidth(rowHeight);
    button->setFixedHeight(rowHeight);
    layout()->addWidget(button);
    return button;
}

void ViewControls::addColourMenu() {
    QToolButton* button = addButton("Colour ▾", "Colour by");
    auto* menu = new QMenu(button);
    auto* choices = new QActionGroup(menu);
    // In the order of ColorMode.
    for (const char* name : {"&Range", "P&lacement", "&Precision", "&Op Family", "&Error Growth", "Measured &Time"}) {
        const auto mode = static_cast<ColorMode>(choices->actions().size());
        choices->addAction(menu->addAction(name, this, [this, mode] { m_view.setColorMode(mode); }))
            ->setCheckable(true);
    }
    connect(button, &QToolButton::clicked, this, [this, button, menu, choices] {
        choices->actions().at(static_cast<int>(m_view.colorMode()))->setChecked(true);
        menu->popup(button->mapToGlobal(QPoint(0, -menu->sizeHint().height() - (gridStep / 2))));
    });
    connect(&m_view, &GraphView::lookChanged, this, [this, button] { button->setHidden(m_view.hasMarks()); });
}

void ViewControls::paintEvent(QPaintEvent* /*event*/) {
    paintOverlayGround(*this);
}

} // namespace halfscope::ui
