#pragma once

// The few questions that cannot wait. Everything else is a notice.

#include <QStringList>

#include "core/cost/machine.h"
#include <filesystem>
#include <optional>
#include <vector>

class QWidget;

namespace halfscope::ui {

bool confirm(QWidget* parent, const QString& title, const QString& question);
/// Enter cancels. `goOn` is the text of the other button.
bool confirmRisk(QWidget* parent, const QString& title, const QString& question, const QString& goOn);
/// Whether to save, or nothing to cancel.
std::optional<bool> askToSave(QWidget* parent, const QString& name);

struct SaveChoice {
    std::filesystem::path path; ///< Empty if cancelled.
    qsizetype filter = 0;
};

/// A name with no extension gets that of the chosen filter, and an extension that a filter lists chooses it.
SaveChoice askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& filters);

/// The edited device description, or nothing if cancelled.
std::optional<Machine> askForMachine(QWidget* parent, Machine machine);

} // namespace halfscope::ui
