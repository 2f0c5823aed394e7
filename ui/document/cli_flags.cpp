#include "ui/document/cli_flags.h"

#include "ui/widgets/qt_text.h"
#include <QSettings>

namespace halfscope::ui {

QStringList runtimeFlags() {
    const QSettings settings;
    QStringList flags{"--device=" + settings.value(deviceSetting, "auto").toString()};
    if (const QString runtime = settings.value(runtimeSetting).toString(); !runtime.isEmpty())
        flags << "--runtime=" + runtime;
    return flags;
}

QStringList inputFlags(const InputChoice& choice) {
    QStringList flags;
    if (choice.isFromFiles()) {
        for (const std::filesystem::path& input : choice.files)
            flags << "--inputs=" + pathToQt(input);
        return flags;
    }
    flags << QString("--samples=%1").arg(choice.random.count) << QString("--seed=%1").arg(choice.random.seed);
    for (const auto& [name, size] : choice.random.dims)
        flags << toQt(formatted("--dim={}={}", name, size));
    for (const auto& [input, distribution] : choice.random.distributions)
        flags << toQt(formatted("--distribution={}={}", input, distribution.text()));
    return flags;
}

} // namespace halfscope::ui
