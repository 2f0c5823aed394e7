#pragma once

#include "core/interchange/file_kinds.h"
#include "ui/document/background_job.h"
#include "ui/job/choice_bar.h"
#include "ui/job/verdict_bar.h"
#include "ui/widgets/notices.h"

#include <list>

namespace halfscope::ui {

/// A tab for something that can be checked and exported: a model, or a pipeline. Its content goes below the two bars.
class Page : public QWidget {
    Q_OBJECT

public:
    [[nodiscard]] virtual QString title() const = 0;
    /// Whether nothing is being loaded, worked out or laid out. Runs do not count.
    [[nodiscard]] virtual bool isSettled() const = 0;
    /// Whether closing it would stop a run or a write.
    [[nodiscard]] virtual bool isWorking() = 0;
    /// The verdicts that hold now, by the names of their models.
    [[nodiscard]] virtual std::vector<std::pair<QString, CheckResultPtr>> results() const = 0;
    virtual void editInputs() = 0;
    /// Drops the verdicts whose models or inputs have changed on disk.
    virtual void forgetStaleResults() = 0;

    [[nodiscard]] VerdictBar& verdictBar() const { return *m_verdictBar; }
    [[nodiscard]] NoticeStack& notices() const { return *m_notices; }
    /// Samples, pictures or sound.
    void addInput(FileKind kind, const std::filesystem::path& path);
    /// Runs `work` in the background, and reports how writing `path` went.
    void write(const QString& path, const std::function<Result<>(const JobContext&)>& work,
               const std::function<void()>& onWritten = {});

signals:
    void titleChanged();

protected:
    /// `source` is the model's file or the pipeline's folder.
    Page(std::filesystem::path source, const QString& buttonSuffix);

    virtual void change(const QString& title, const ProjectEdit& edit) = 0;

    [[nodiscard]] ChoiceBar& choiceBar() const { return *m_choiceBar; }
    [[nodiscard]] bool isWriting() const { return std::ranges::any_of(m_writeJobs, &BackgroundJob::isRunning); }
    void showJob(const Project& project, const Standing& standing, const std::optional<Progress>& progress,
                 const CliRun& run);
    /// `model` is null for a pipeline.
    void askForInputs(const InputChoice& inputs, const Model* model);
    void report(NoticeStack::Tone tone, const QString& message);
    void forgetLastAttempt();

private:
    void saveReport();

    std::filesystem::path m_source;
    bool m_takesPrompts;
    ChoiceBar* m_choiceBar = new ChoiceBar;
    VerdictBar* m_verdictBar;
    NoticeStack* m_notices = new NoticeStack;
    std::list<BackgroundJob> m_writeJobs;
};

} // namespace halfscope::ui
