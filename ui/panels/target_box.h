#pragma once

#include "ui/document/document.h"
#include "ui/widgets/qt_text.h"

#include <QComboBox>

namespace halfscope::ui {

/// Chooses what the export is for.
class TargetBox final : public QComboBox {
public:
    explicit TargetBox(const QString& name) {
        setAccessibleName(name);
        for (const std::string_view key : Target::keys())
            addItem("For " + toQt(Target::titleOf(key)), toQt(key));
    }

    void showFor(const Document& document) { setCurrentIndex(findData(toQt(document.project().options.target))); }

    void applyTo(Document& document) const {
        PlanOptions options = document.project().options;
        options.target = currentData().toString().toStdString();
        document.edit("Change Target", options);
    }
};

} // namespace halfscope::ui
