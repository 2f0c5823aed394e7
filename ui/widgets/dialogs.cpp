#include "ui/widgets/dialogs.h"

#include "ui/widgets/controls.h"
#include "ui/widgets/qt_text.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QMessageBox>
#include <QPushButton>

namespace halfscope::ui {
namespace {

int ask(QWidget* parent, const QString& title, const QString& question, QMessageBox::StandardButtons buttons) {
    QMessageBox box(QMessageBox::Question, title, question, buttons | QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    return box.exec();
}

/// "png" for "Pictures (*.png)".
QString suffixOf(const QString& filter) {
    return filter.section("*.", 1).section(')', 0, 0);
}

} // namespace

bool confirm(QWidget* parent, const QString& title, const QString& question) {
    return ask(parent, title, question, QMessageBox::Yes) == QMessageBox::Yes;
}

bool confirmRisk(QWidget* parent, const QString& title, const QString& question, const QString& goOn) {
    QMessageBox box(QMessageBox::Warning, title, question, QMessageBox::Yes | QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    box.button(QMessageBox::Yes)->setText(goOn);
    box.setDefaultButton(QMessageBox::Cancel);
    return box.exec() == QMessageBox::Yes;
}

std::optional<bool> askToSave(QWidget* parent, const QString& name) {
    const int answer = ask(parent, "Close", "Save the plan, inputs and profile of " + name + " as a project?",
                           QMessageBox::Save | QMessageBox::Discard);
    return answer == QMessageBox::Cancel ? std::nullopt : std::optional(answer == QMessageBox::Save);
}

SaveChoice askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion,
                          const QStringList& filters) {
    QFileDialog dialog(parent, title, suggestion, filters.join(";;"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffixOf(filters.front()));
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                     [&dialog](const QString& filter) { dialog.setDefaultSuffix(suffixOf(filter)); });
    if (dialog.exec() != QDialog::Accepted)
        return {};
    const QString path = dialog.selectedFiles().front();
    const auto fits = [&](const QString& filter) { return path.endsWith('.' + suffixOf(filter), Qt::CaseInsensitive); };
    const auto byName = std::ranges::find_if(filters, fits);
    const QString chosen = dialog.selectedNameFilter();
    return {toPath(path), byName == filters.end() || fits(chosen) ? filters.indexOf(chosen) : byName - filters.begin()};
}

std::optional<Machine> askForMachine(QWidget* parent, Machine machine) {
    QDialog dialog(parent);
    dialog.setWindowTitle("Devices");
    auto* form = new QFormLayout(&dialog);
    form->addRow(makeNote("The rates that your devices really sustain. Estimates rest on them."));
    for (const Machine::Field& field : machine.fields()) {
        const QString name = QString(field.group).toUpper() + ' ' +
                             QString(field.key)
                                 .replace("gb_per_s", "GB/s")
                                 .replace("gflops", "GFLOP/s")
                                 .replace("_us", " µs")
                                 .replace('_', ' ');
        auto* box = new MagnitudeBox(name, 1e-3, 1e9);
        box->setValue(*field.number);
        QObject::connect(box, &QDoubleSpinBox::valueChanged, box,
                         [number = field.number](double value) { *number = value; });
        form->addRow(name, box);
    }
    auto* buttons =
        new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel | QDialogButtonBox::RestoreDefaults);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QObject::connect(buttons->button(QDialogButtonBox::RestoreDefaults), &QPushButton::clicked, &dialog, [&] {
        machine = {};
        dialog.accept();
    });
    form->addRow(buttons);
    return dialog.exec() == QDialog::Accepted ? std::optional(machine) : std::nullopt;
}

} // namespace halfscope::ui
