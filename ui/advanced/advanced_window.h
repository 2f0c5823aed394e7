#pragma once

#include "ui/document/document.h"

#include <QDialog>
#include <QListWidget>

namespace halfscope::ui {

/// The settings and tables that few need, a page for each. It stays open beside the graph, and shares its selection.
class AdvancedWindow final : public QDialog {
    Q_OBJECT

public:
    enum class Page : std::uint8_t { Conversion, Rules, Fusions, Tensors, Placement, Pins, Measured, Runtime };

    static QStringList titles();

    AdvancedWindow(Document& document, QWidget* parent);

    void showPage(Page page);

signals:
    void exportRangesRequested();
    void importPinsRequested();
    void exportPinsRequested(bool includesAutomatic);
    void importMeasurementRequested();

private:
    QListWidget* m_list = new QListWidget;
};

} // namespace halfscope::ui
