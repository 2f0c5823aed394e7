#include "ui/document/cli_flags.h"

#include "core/base/staged_file.h"
#include "core/placement/placement_file.h"
#include "core/precision/block_list_file.h"
#include "core/writer/scripts.h"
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
    if (choice.usesFiles) {
        for (const std::filesystem::path& input : choice.inputs)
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

Result<QStringList> pinFlags(const Subject& subject, const PlanOptions& options, const ScratchFolder& folder) {
    HS_TRY(savePins(options.pins, PlacementFormat::Own, *subject.model, subject.scopes, folder / "pins.json"));
    return QStringList{"--placement=" + pathToQt(folder / "pins.json")};
}

Result<QStringList> planFlags(const Subject& subject, const Project& project, const ScratchFolder& folder) {
    HS_ASSIGN(QStringList flags, pinFlags(subject, project.options, folder));
    HS_TRY(writeWholeFile(folder / "blocks.json", blockListToJson(project.options.blockList, *subject.model)));
    flags << "--block-list=" + pathToQt(folder / "blocks.json");
    if (!project.profile.empty())
        flags << "--profile=" + pathToQt(project.profile);
    std::ranges::transform(flagsFor(project.options), std::back_inserter(flags), toQt);
    return flags;
}

} // namespace halfscope::ui
