#include "ui/document/run_commands.h"

namespace halfscope::ui {

bool requireRanges(Document& document) {
    const bool isReading = document.loader().isBusy();
    if (isReading)
        emit document.warned("The model or its profile is still being read. Try again in a moment.");
    return !isReading;
}

void startExport(Document& document, const std::filesystem::path& path) {
    if (requireRanges(document))
        document.exportRun().start(document.source(), document.project(), document.analysis().conversion, path);
}

void startVerifying(Document& document, const std::filesystem::path& converted) {
    if (requireRanges(document))
        document.checkRun().verify(document.source().subject, document.project(), document.profileRun().request(),
                                   converted);
}

void startParityCheck(Document& document, const std::string& matchId) {
    Project project = document.project();
    project.options = {.format = Format::Fp32, .target = project.options.target, .release = project.options.release};
    project.fusion.onlyMatch = matchId;
    if (!matchId.empty() || project.fusion.rules.empty())
        project.fusion.rules = allFusionRules();
    if (requireRanges(document))
        document.checkRun().verify(document.source().subject, project, document.profileRun().request(), {});
}

void startTuning(Document& document) {
    if (requireRanges(document))
        document.checkRun().tune(document.source().subject, document.project(), document.profileRun().request());
}

void startMeasuring(Document& document, const QString& optimization) {
    const Analysis& analysis = document.analysis();
    if (requireRanges(document))
        document.checkRun().measure(analysis.placed, analysis.conversion->project, optimization);
}

} // namespace halfscope::ui
