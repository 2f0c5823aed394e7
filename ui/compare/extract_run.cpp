#include "ui/compare/extract_run.h"

#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "ui/document/cli_flags.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void ExtractRun::start(const Project& project, const std::vector<std::string>& nodes,
                       const std::filesystem::path& output, Inputs inputs) {
    const Result<> started = prepare().and_then([&](const ScratchPtr& folder) -> Result<> {
        const std::filesystem::path projectFile = *folder / formatted("run{}", Project::extension);
        HS_TRY(saveProject(project, projectFile));
        HS_TRY(writeWholeFile(*folder / "nodes", join(nodes, "\n")));
        const QStringList arguments{"extract", pathToQt(projectFile), "--nodes-file=" + pathToQt(*folder / "nodes"),
                                    "--output=" + pathToQt(output)};
        launch(arguments + (inputs == Inputs::Catch ? pythonFlags() + runtimeFlags() : QStringList{"--no-inputs"}));
        return {};
    });
    if (!started)
        emit failed(sentence(started.error().message));
}

void ExtractRun::conclude(const std::string& json) {
    if (json.empty())
        return;
    std::vector<std::filesystem::path> files;
    QStringList notes;
    try {
        const Json report = Json::parse(json);
        for (const Json& file : report.at("files"))
            files.emplace_back(file.get<std::string>());
        for (const Json& warning : report.value("warnings", Json::array()))
            notes << sentence(warning.get<std::string>());
        if (const Json& sample = report.at("sample"); !sample.is_null() && sample.at("random") == true)
            notes << "The saved inputs come from a random sample.";
    } catch (const Json::exception&) {
        emit failed("The result of saving the nodes cannot be read.");
        return;
    }
    emit succeeded(files, notes);
}

} // namespace halfscope::ui
