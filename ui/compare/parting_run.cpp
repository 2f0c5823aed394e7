#include "ui/compare/parting_run.h"

#include "ui/document/cli_flags.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void PartingRun::start(const ModelPtr& model, const Project& project, const std::filesystem::path& other) {
    const Result<> started = prepare().and_then([&](const ScratchPtr& folder) -> Result<> {
        const std::filesystem::path projectFile = *folder / formatted("compare{}", Project::extension);
        HS_TRY(saveProject(project, projectFile));
        QStringList arguments{"compare", pathToQt(projectFile)};
        if (!other.empty())
            arguments << pathToQt(other);
        m_model = model;
        launch(arguments + QStringList{"--run"} + pythonFlags() + runtimeFlags());
        return {};
    });
    if (!started)
        emit failed(sentence(started.error().message));
}

void PartingRun::abandon() {
    m_model.reset();
    cancel();
}

void PartingRun::conclude(const std::string& json) {
    const ModelPtr model = std::exchange(m_model, nullptr);
    if (json.empty() || !model)
        return;
    if (const Result<Parting> parting = readParting(*model, json))
        emit succeeded(*parting);
    else
        emit failed(sentence(parting.error().message));
}

} // namespace halfscope::ui
