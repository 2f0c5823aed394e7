#include "ui/document/check_run.h"

#include "core/base/text.h"
#include "ui/widgets/qt_text.h"

namespace halfscope::ui {

void CheckRun::start(Kind kind, const QStringList& arguments, const Flags& moreFlags, const Reader& read) {
    const Result<> started = prepare().and_then([&](const ScratchPtr& folder) {
        return moreFlags(*folder).map([&](const QStringList& flags) {
            m_kind = kind;
            m_read = [read, folder](const std::string& json) { return read(json, *folder); };
            launch(arguments + flags + runtimeFlags());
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
    const auto flags = [&](const ScratchFolder& folder) -> Result<QStringList> {
        return converted.empty() ? planFlags(*subject, project, folder) : QStringList{pathToQt(converted)};
    };
    const auto read = [this, subject, converted, options = project.options](const std::string& text,
                                                                            const ScratchFolder&) -> Result<> {
        HS_ASSIGN(const Json json, parseJson(text));
        HS_ASSIGN(Verdict verdict, verdictFromJson(*subject->model, json));
        m_verifiedFile = converted;
        m_verifiedPlan = options;
        m_tuningOutcome.clear();
        emit verified(subject, std::make_shared<Verdict>(std::move(verdict)));
        return {};
    };
    start(Kind::Verify, QStringList{"verify", pathToQt(project.model)} + inputFlags(inputs), flags, read);
}

void CheckRun::tune(const SubjectPtr& subject, const Project& project, const InputChoice& inputs) {
    const auto flags = [&](const ScratchFolder& folder) {
        return planFlags(*subject, project, folder).map([&](const QStringList& given) {
            return given + QStringList{"--output=" + pathToQt(folder / "tuned.json")};
        });
    };
    const auto read = [this, subject](const std::string& text, const ScratchFolder&) -> Result<> {
        HS_ASSIGN(const Json json, parseJson(text));
        const std::vector<std::string> added = json.at("added");
        const Json& error = json.at("max_error");
        m_tuningOutcome = toQt(
            formatted("{}. After {} it blocks {} more: error {}{}, with {:.1f}% of the compute in float32.",
                      json.at("outcome").get<std::string>(), countOf(json.at("trials").size(), "trial"),
                      countOf(added.size(), "node"), error.is_null() ? "not finite" : formatNumber(error),
                      json.at("emulated") == true ? " (emulated)" : "", 100 * json.at("full_share").get<double>()));
        emit tuned(subject, added);
        return {};
    };
    start(Kind::Tune,
          QStringList{"tune", pathToQt(project.model), toQt(formatted("--max-error={}", m_errorLimit))} +
              inputFlags(inputs),
          flags, read);
}

void CheckRun::measure(const SubjectPtr& subject, const Project& project, bool isPlanned, const QString& optimization) {
    const auto flags = [&](const ScratchFolder& folder) {
        return (isPlanned ? planFlags(*subject, project, folder) : pinFlags(*subject, project.options, folder))
            .map([&](const QStringList& given) {
                return given + QStringList{"--save-log=" + pathToQt(folder / "log")};
            });
    };
    const auto read = [this, subject](const std::string& text, const ScratchFolder& folder) -> Result<> {
        HS_ASSIGN(const Json json, parseJson(text));
        HS_ASSIGN(Measurement measurement, loadMeasurement(*subject->model, folder / "log"));
        emit measured(subject, std::make_shared<Measurement>(std::move(measurement)),
                      toQt(json.at("measured").at("source").get<std::string>()));
        return {};
    };
    start(Kind::Measure, {"place", pathToQt(project.model), "--measure", "--optimization=" + optimization}, flags,
          read);
}

} // namespace halfscope::ui
