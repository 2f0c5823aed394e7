#include "ui/document/check_run.h"

#include "core/interchange/runtime_log.h"
#include "ui/document/cli_reports.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void CheckRun::start(Kind kind, const Project& project, const Arguments& arguments, const Reader& read) {
    const Result<> started = prepare().and_then([&](const ScratchPtr& folder) {
        const std::filesystem::path file = *folder / formatted("run{}", Project::extension);
        return saveProject(project, file).map([&] {
            m_kind = kind;
            m_read = [read, folder](const std::string& json) { return read(json, *folder); };
            launch(arguments(pathToQt(file), *folder) + runtimeFlags());
        });
    });
    if (!started)
        emit failed(sentence(started.error().message));
}

void CheckRun::conclude(const std::string& json) {
    const auto read = std::exchange(m_read, {});
    if (const Result<> result = json.empty() ? Result<>() : read(json); !result)
        emit failed(sentence(result.error().message));
}

void CheckRun::verify(const SubjectPtr& subject, const Project& project, const InputChoice& inputs,
                      const std::filesystem::path& converted) {
    const auto arguments = [&](const QString& projectFile, const ScratchFolder&) {
        const QStringList models =
            converted.empty() ? QStringList{projectFile} : QStringList{pathToQt(project.model), pathToQt(converted)};
        return QStringList{"verify"} + models + inputFlags(inputs);
    };
    const auto read = [this, subject, converted, project](const std::string& text, const ScratchFolder&) -> Result<> {
        HS_ASSIGN(Verdict verdict, readVerdict(*subject->model, text));
        m_verifiedFile = converted;
        m_verifiedProject = project;
        m_tuningOutcome.clear();
        emit verified(subject, std::make_shared<Verdict>(std::move(verdict)));
        return {};
    };
    start(Kind::Verify, project, arguments, read);
}

void CheckRun::tune(const SubjectPtr& subject, const Project& project, const InputChoice& inputs) {
    const auto arguments = [&](const QString& projectFile, const ScratchFolder& folder) {
        return QStringList{"tune", projectFile, toQt(formatted("--max-error={}", m_errorLimit)),
                           "--output=" + pathToQt(folder / "tuned.json")} +
               inputFlags(inputs);
    };
    const auto read = [this, subject](const std::string& text, const ScratchFolder&) -> Result<> {
        HS_ASSIGN(const TuningReport report, readTuning(text));
        m_tuningOutcome = toQt(report.summary);
        emit tuned(subject, report.addedNodes);
        return {};
    };
    start(Kind::Tune, project, arguments, read);
}

void CheckRun::measure(const Placed& placed, const Project& project, const QString& optimization) {
    const auto arguments = [&](const QString& projectFile, const ScratchFolder& folder) {
        QStringList all{"place", projectFile, "--measure", "--optimization=" + optimization,
                        "--save-log=" + pathToQt(folder / "log")};
        if (!placed.isPlanned)
            all << "--as-is";
        return all;
    };
    const auto read = [this, placed](const std::string& text, const ScratchFolder& folder) -> Result<> {
        HS_ASSIGN(Measurement measurement, loadMeasurement(placed.model(), *placed.placement->gpu, folder / "log"));
        emit measured(placed.plan->subject->model, std::make_shared<Measurement>(std::move(measurement)),
                      readTextAt(text, "/measured/source"));
        return {};
    };
    start(Kind::Measure, project, arguments, read);
}

} // namespace halfscope::ui
