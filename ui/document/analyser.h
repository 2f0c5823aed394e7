#pragma once

#include "ui/document/analysis.h"
#include "ui/document/background_job.h"

namespace halfscope::ui {

/// Keeps a document's analysis up to date in the background.
class Analyser final : public QObject {
    Q_OBJECT

public:
    /// Its parts are null until the first has been made.
    [[nodiscard]] const Analysis& current() const { return m_analysis; }
    [[nodiscard]] bool isBusy() const { return m_job.isRunning(); }

    /// What runs have shown is forgotten if the model is another.
    void setInput(const Source& source, const Project& project);
    void setOutlineOptions(const OutlineOptions& options);
    void setPlacesPlan(bool placesPlan);
    void setShowsFused(bool showsFused);
    void showVerdict(const Model& model, std::shared_ptr<const Verdict> verdict);
    void showMeasurement(const Model& model, MeasurementPtr measurement, const std::string& measuredBy);

signals:
    void changed(bool isNewOutline);
    void failed(const Error& error);

private:
    void start();

    Source m_source;
    LazyWorkPtr m_sourceWork;
    Project m_project;
    ViewOptions m_view;
    RunResults m_runs;
    Analysis m_analysis;
    BackgroundJob m_job;
    BackgroundJob m_workJob;
};

} // namespace halfscope::ui
