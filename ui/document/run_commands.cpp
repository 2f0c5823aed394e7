#include "ui/document/run_commands.h"

#include "core/interchange/runtime_log.h"
#include "core/model/model_file.h"
#include "ui/document/cli_flags.h"
#include "ui/document/cli_reports.h"
#include "ui/document/imports.h"
#include "ui/document/own_folders.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

bool requireRanges(Document& document) {
    emit document.attemptStarted();
    document.forgetStaleResults();
    if (document.loader().isBusy()) {
        emit document.warned("The model or its profile is still being read. Try again in a moment.");
        return false;
    }
    if (document.loader().hasChangedOnDisk()) {
        emit document.warned("The model's files have changed. Reload it first, with F5.");
        return false;
    }
    return true;
}

Project projectToCheck(const Document& document) {
    Project project = document.project();
    const RangesPtr& ranges = document.source().ranges;
    const bool fitsModel = ranges && ranges->run && ranges->notices.empty();
    if (!fitsModel || (ranges->run->hasRandomInputs && !project.inputs.isRandom()))
        project.profile.clear();
    return project;
}

void startCheck(Document& document, const std::function<void(CheckEnd)>& onEnd) {
    if (!requireRanges(document))
        return;
    std::vector<std::filesystem::path> modelFiles;
    std::ranges::transform(document.source().subject->model->file->store().files(), std::back_inserter(modelFiles),
                           &DataFile::path);
    const CheckBasis basis(modelFiles, document.project().inputs);
    const auto read = [&document, onEnd, basis, atStart = document.project(), subject = document.source().subject](
                          const std::string& json, const ScratchFolder& folder) -> Result<> {
        // After a reload, the result may be about other weights.
        const bool isVoid = (json.empty() && document.run().wasCancelled()) || subject != document.source().subject;
        CheckEnd end = isVoid ? CheckEnd::Cancelled : CheckEnd::CouldNotRun;
        if (!isVoid && !json.empty()) {
            HS_ASSIGN(const CheckReport report, readCheckReport(json, folder, basis));
            for (const CheckResultPtr& result : std::views::values(report.models))
                document.adoptCheck(result, atStart);
            end = CheckEnd::Judged;
        }
        if (onEnd)
            onEnd(end);
        return {};
    };
    document.run().start("auto", projectToCheck(document), checkFlags, read);
}

void startProfile(Document& document) {
    if (!requireRanges(document))
        return;
    if (const auto& known = document.source().ranges->run;
        known && !known->hasRandomInputs && document.project().inputs.isRandom()) {
        emit document.warned("The profile is of real inputs, and random ones would add nothing to it.");
        return;
    }
    const std::filesystem::path output = newProfilePath();
    const auto arguments = [&](const ScratchFolder&) {
        return QStringList{"--output=" + pathToQt(output)} + pythonFlags() + runtimeFlags();
    };
    // A run that was cut short has left its finished samples there too.
    const auto read = [&document, output](const std::string&, const ScratchFolder&) -> Result<> {
        if (std::error_code ignored; std::filesystem::exists(output, ignored))
            addProfile(document, output);
        return {};
    };
    document.run().start("profile", document.project(), arguments, read);
}

void startExport(Document& document, const std::filesystem::path& path) {
    if (requireRanges(document))
        document.exportRun().start(document.source(), document.project(), document.analysis().conversion, path);
}

void startParityCheck(Document& document, const std::string& matchId, const std::function<void(const Verdict&)>& show) {
    Project project = document.project();
    project.options = {.format = Format::Fp32, .target = project.options.target, .release = project.options.release};
    project.fusion.onlyMatch = matchId;
    if (!matchId.empty() || project.fusion.rules.empty())
        project.fusion.rules = allFusionRules();
    const auto read = [show, model = document.source().subject->model](const std::string& json, const ScratchFolder&) {
        return json.empty() ? Result<>() : readVerdict(*model, json).map(show);
    };
    if (requireRanges(document))
        document.run().start(
            "verify", project, [](const ScratchFolder&) { return pythonFlags() + runtimeFlags(); }, read);
}

void startMeasuring(Document& document, const QString& optimization) {
    const Placed placed = document.analysis().placed;
    const auto arguments = [&](const ScratchFolder& folder) {
        QStringList all{"--measure", "--optimization=" + optimization, "--save-log=" + pathToQt(folder / "log")};
        if (!placed.isPlanned)
            all << "--as-is";
        return all + runtimeFlags();
    };
    const auto read = [&document, placed](const std::string& json, const ScratchFolder& folder) -> Result<> {
        if (json.empty())
            return {};
        HS_ASSIGN(Measurement measurement, loadMeasurement(placed.model(), *placed.placement->gpu, folder / "log"));
        document.analyser().showMeasurement(placed.model(), std::make_shared<Measurement>(std::move(measurement)),
                                            readTextAt(json, "/measured/source"));
        return {};
    };
    if (requireRanges(document))
        document.run().start("place", document.analysis().conversion->project, arguments, read);
}

} // namespace halfscope::ui
