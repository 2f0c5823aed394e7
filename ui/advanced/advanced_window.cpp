#include "ui/advanced/advanced_window.h"

#include "ui/advanced/conversion_panel.h"
#include "ui/advanced/fusions_panel.h"
#include "ui/advanced/measured_panel.h"
#include "ui/advanced/pins_panel.h"
#include "ui/advanced/placement_panel.h"
#include "ui/advanced/rules_panel.h"
#include "ui/advanced/runtime_panel.h"
#include "ui/advanced/tensors_panel.h"
#include "ui/widgets/theme.h"

#include <QShortcut>
#include <QStackedWidget>

namespace halfscope::ui {

QStringList AdvancedWindow::titles() {
    return {"Conversion", "Rules", "Fusions", "Tensors", "Placement", "Pins", "Measured", "Runtime"};
}

AdvancedWindow::AdvancedWindow(Document& document, QWidget* parent) : QDialog(parent) {
    setWindowTitle("Advanced");
    resize(880, 500);
    auto* tensors = new TensorsPanel(document);
    auto* pins = new PinsPanel(document);
    auto* measured = new MeasuredPanel(document);
    connect(tensors, &TensorsPanel::exportRequested, this, &AdvancedWindow::exportRangesRequested);
    connect(pins, &PinsPanel::importRequested, this, &AdvancedWindow::importPinsRequested);
    connect(pins, &PinsPanel::exportRequested, this, &AdvancedWindow::exportPinsRequested);
    connect(measured, &MeasuredPanel::importRequested, this, &AdvancedWindow::importMeasurementRequested);

    auto* pages = new QStackedWidget;
    for (Panel* panel : std::initializer_list<Panel*>{new ConversionPanel(document), new RulesPanel(document),
                                                      new FusionsPanel(document), tensors, new PlacementPanel(document),
                                                      pins, measured, new RuntimePanel(document)})
        pages->addWidget(panel);
    for (QPushButton* button : pages->findChildren<QPushButton*>())
        button->setAutoDefault(false); // Enter belongs to the field that is being typed in.
    m_list->setAccessibleName("Pages");
    m_list->addItems(titles());
    m_list->setFixedWidth(16 * gridStep);
    connect(m_list, &QListWidget::currentRowChanged, pages, &QStackedWidget::setCurrentIndex);
    auto* layout = new QHBoxLayout(this);
    layout->setSpacing(2 * gridStep);
    layout->addWidget(m_list);
    layout->addWidget(pages, 1);
    new QShortcut(QKeySequence::Undo, this, &document.undoStack(), &QUndoStack::undo);
    new QShortcut(QKeySequence::Redo, this, &document.undoStack(), &QUndoStack::redo);
}

void AdvancedWindow::showPage(Page page) {
    m_list->setCurrentRow(static_cast<int>(page));
    show();
    raise();
    activateWindow();
}

} // namespace halfscope::ui
