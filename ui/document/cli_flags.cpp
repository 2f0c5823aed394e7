#include "ui/document/cli_flags.h"

#include <QSettings>

namespace halfscope::ui {

QStringList runtimeFlags() {
    const QSettings settings;
    QStringList flags{"--device=" + settings.value(deviceSetting, "auto").toString()};
    if (const QString runtime = settings.value(runtimeSetting).toString(); !runtime.isEmpty())
        flags << "--runtime=" + runtime;
    return flags;
}

QStringList pythonFlags() {
    const QString python = QSettings().value(pythonSetting).toString();
    return python.isEmpty() ? QStringList() : QStringList{"--python=" + python};
}

} // namespace halfscope::ui
