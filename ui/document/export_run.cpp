#include "ui/document/export_run.h"

#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void ExportRun::start(const Source& source, const Project& project, const ConversionPtr& latest,
                      const std::filesystem::path& target) {
    if (m_progress)
        return;
    const auto work = [source, project, latest, target](const JobContext& job) {
        return convert(source, project, latest.get(), job).and_then([&](const ConversionPtr& conversion) {
            return exportModel(conversion->plan, *conversion->result->ranges, target, job);
        });
    };
    const auto onProgress = [this](const Progress& progress) {
        m_progress = progress;
        emit progressed();
    };
    const auto onDone = [this](const Result<Exported>& exported) {
        m_progress.reset();
        if (exported)
            emit succeeded(*exported);
        else if (!exported.error().isCancellation())
            emit failed(sentence(exported.error().message) + " Nothing was written.");
        emit progressed();
    };
    m_source = source.subject;
    onProgress({"Starting"});
    m_job.replace(work, onDone, onProgress);
}

} // namespace halfscope::ui
