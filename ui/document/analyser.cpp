#include "ui/document/analyser.h"

namespace halfscope::ui {

void Analyser::setInput(const Source& source, const Project& project) {
    if (source.subject != m_source.subject)
        m_runs = {};
    if (source.subject && source != m_source) {
        // The edges' labels need the tensors' sizes, which can be found while the plan is made.
        m_sourceWork = std::make_shared<LazyWork>(source.subject->model, source.ranges, DimSizes());
        m_workJob.replace([work = m_sourceWork](const JobContext&) { return work->get(); },
                          [](const Result<WorkPtr>&) {});
    }
    m_source = source;
    m_project = project;
    start();
}

void Analyser::setOutlineOptions(const OutlineOptions& options) {
    if (std::exchange(m_view.outline, options) != options)
        start();
}

void Analyser::setPlacesPlan(bool placesPlan) {
    if (std::exchange(m_view.placesPlan, placesPlan) != placesPlan)
        start();
}

void Analyser::setShowsFused(bool showsFused) {
    if (std::exchange(m_view.showsFused, showsFused) != showsFused)
        start();
}

void Analyser::showVerdict(const Model& model, std::shared_ptr<const Verdict> verdict) {
    m_runs.verifiedModel = model.fingerprint;
    m_runs.verdict = std::move(verdict);
    start();
}

void Analyser::showMeasurement(const Model& model, MeasurementPtr measurement, const std::string& measuredBy) {
    m_runs.measuredModel = model.fingerprint;
    m_runs.measurement = std::move(measurement);
    m_runs.measuredBy = measuredBy;
    start();
}

void Analyser::start() {
    if (!m_source.subject)
        return;
    const auto work = [source = m_source, sourceWork = m_sourceWork, project = m_project, view = m_view, runs = m_runs,
                       previous = m_analysis](const JobContext& job) {
        return analyse(source, sourceWork, project, view, runs, previous, job);
    };
    m_job.replace(work, [this](Result<Analysis> analysis) {
        if (!analysis) {
            emit failed(analysis.error());
            return;
        }
        const bool isNewOutline = analysis->outline != m_analysis.outline;
        m_analysis = std::move(*analysis);
        emit changed(isNewOutline);
    });
}

} // namespace halfscope::ui
