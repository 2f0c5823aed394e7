#include "ui/document/project_run.h"

#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

bool ProjectRun::start(const Prepare& prepareFiles, const Read& read) {
    const Result<> started = prepare().and_then([&](const ScratchPtr& folder) {
        return prepareFiles(*folder).map([&](const QStringList& arguments) {
            m_read = [read, folder](const std::string& json) { return read(json, *folder); };
            launch(arguments);
        });
    });
    if (!started)
        emit failed(sentence(started.error().message));
    return started.has_value();
}

bool ProjectRun::start(const QString& command, const Project& project,
                       const std::function<QStringList(const ScratchFolder&)>& arguments, const Read& read) {
    const auto prepareFiles = [&](const ScratchFolder& folder) -> Result<QStringList> {
        const std::filesystem::path file = folder / formatted("run{}", Project::extension);
        HS_TRY(saveProject(project, file));
        return QStringList{command, pathToQt(file)} + arguments(folder);
    };
    return start(prepareFiles, read);
}

void ProjectRun::conclude(const std::string& json) {
    if (const Result<> result = std::exchange(m_read, {})(json); !result)
        emit failed(sentence(result.error().message));
}

} // namespace halfscope::ui
