#include "ui/shell/page.h"

#include "core/base/staged_file.h"
#include "ui/job/inputs_dialog.h"
#include "ui/job/result_dialog.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/qt_text.h"

#include <QGuiApplication>

namespace halfscope::ui {

Page::Page(std::filesystem::path source, const QString& buttonSuffix)
    : m_source(std::move(source)), m_takesPrompts(usualInputOf(m_source) == UsualInput::Prompts),
      m_verdictBar(new VerdictBar(buttonSuffix)) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (QWidget* part : std::initializer_list<QWidget*>{m_choiceBar, m_verdictBar, m_notices})
        column->addWidget(part);
    // Files are changed in other programs, so it is enough to look when the user comes back.
    connect(qGuiApp, &QGuiApplication::applicationStateChanged, this, [this](Qt::ApplicationState state) {
        if (state == Qt::ApplicationActive)
            forgetStaleResults();
    });
    connect(m_choiceBar, &ChoiceBar::inputsRequested, this, &Page::editInputs);
    connect(m_choiceBar, &ChoiceBar::edited, this, &Page::change);
    connect(m_verdictBar, &VerdictBar::edited, this, &Page::change);

    QMenu& menu = m_verdictBar->menu();
    const QList<QAction*> ofResults{
        menu.addAction("Show the Whole Result", this, [this] { showResults(this, results()); }),
        menu.addAction("Save Report…", this, [this] { saveReport(); })};
    connect(&menu, &QMenu::aboutToShow, this, [this, ofResults] {
        for (QAction* action : ofResults)
            action->setEnabled(!results().empty());
    });
}

void Page::showJob(const Project& project, const Standing& standing, const std::optional<Progress>& progress,
                   const CliRun& run) {
    m_choiceBar->showChoices(project);
    m_verdictBar->showStanding(standing, progress, m_takesPrompts, project.inputs);
    m_verdictBar->setNote(run.notes().join('\n'));
}

void Page::askForInputs(const InputChoice& inputs, const Model* model) {
    InputsDialog dialog(this, inputs, m_source, model);
    if (dialog.exec() == QDialog::Accepted)
        change("Change Inputs", [chosen = dialog.chosen()](Project& project) { project.inputs = chosen; });
}

void Page::addInput(FileKind kind, const std::filesystem::path& path) {
    forgetStaleResults();
    change("Add Inputs", [&](Project& project) {
        InputChoice& inputs = project.inputs;
        inputs.kind = kind == FileKind::Media ? InputChoice::Kind::Recorded : InputChoice::Kind::Files;
        std::vector<std::filesystem::path>& paths = kind == FileKind::Media ? inputs.media : inputs.files;
        if (std::ranges::count(paths, path) == 0)
            paths.push_back(path);
    });
}

void Page::report(NoticeStack::Tone tone, const QString& message) {
    m_notices->post(NoticeStack::Topic::LastAttempt, tone, message);
}

void Page::forgetLastAttempt() {
    m_notices->clear(NoticeStack::Topic::LastAttempt);
}

void Page::write(const QString& path, const std::function<Result<>(const JobContext&)>& work,
                 const std::function<void()>& onWritten) {
    forgetLastAttempt();
    m_writeJobs.remove_if([](const BackgroundJob& job) { return !job.isRunning(); });
    m_writeJobs.emplace_back().replace(work, [this, path, onWritten](const Result<>& result) {
        if (!result) {
            report(NoticeStack::Tone::Error, sentence(result.error().message));
            return;
        }
        report(NoticeStack::Tone::Success, "Wrote " + path);
        if (onWritten)
            onWritten();
    });
}

void Page::saveReport() {
    const auto found = results();
    const std::filesystem::path suggestion = m_source.parent_path() / (m_source.stem().string() + "_report.html");
    const std::filesystem::path path =
        askWhereToSave(this, "Save Report", pathToQt(suggestion), {"Web pages (*.html)"}).path;
    if (path.empty() || found.empty())
        return;
    write(pathToQt(path), [path, result = found.front().second](const JobContext&) -> Result<> {
        if (!path.extension().string().starts_with(".htm"))
            return fail("the report {} needs a name that ends in .html", path.string());
        return writeWholeFile(path, result->report);
    });
}

} // namespace halfscope::ui
