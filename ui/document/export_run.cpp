#include "ui/document/export_run.h"

#include "ui/widgets/qt_text.h"

#include "core/fusion/planned.h"
#include <QStringList>

namespace halfscope::ui {

void ExportRun::start(const SubjectPtr& subject, const std::shared_ptr<const RangeTable>& ranges,
                      const PlanOptions& options, const std::filesystem::path& target) {
    if (m_progress)
        return;
    const auto work = [subject, ranges, options, target](const JobContext& job) {
        return planWithFusions(subject, *ranges, options, job).and_then([&](Planned planned) {
            return exportModel(planned.plan, std::move(planned.ranges), target, job);
        });
    };
    const auto onProgress = [this](const Progress& progress) {
        m_progress = progress;
        emit progressed();
    };
    const auto onDone = [this](const Result<Exported>& exported) {
        m_progress.reset();
        if (exported) {
            QStringList files;
            for (const std::filesystem::path& file : exported->files)
                files << pathToQt(file.filename());
            m_outcome = "Wrote " + files.join(" and ") + (files.size() > 1 ? ". Keep the two together. " : ". ") +
                        sentence(describeRelease(*exported->plan));
            emit succeeded(*exported);
        } else if (exported.error().isCancellation()) {
            m_outcome = "Cancelled. Nothing was written.";
        } else {
            m_outcome = "The export failed. Nothing was written.";
            emit failed(sentence(exported.error().message));
        }
        emit progressed();
    };
    m_source = subject;
    m_outcome.clear();
    onProgress({"Starting"});
    m_job.replace(work, onDone, onProgress);
}

} // namespace halfscope::ui
