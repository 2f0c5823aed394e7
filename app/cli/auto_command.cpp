#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/source_flags.h"
#include "core/base/paths.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/pipeline/staged_folder.h"
#include "core/report/html_report.h"
#include "gpu/job/auto_job.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

std::string describeOutcome(const Outcome& outcome) {
    std::string text;
    for (const ModelOutcome& model : outcome.models) {
        std::vector<std::vector<std::string>> rows;
        for (const Fact& fact : factsOn(model))
            rows.push_back({"  " + fact.label, fact.text});
        text += formatted("{}: {}\n{}\n", printable(model.name), model.standing(), formatTable(rows));
    }
    return text + formatted("{}\nVerdict: {}. {}.\n", join(closingLinesOf(outcome), "\n"), keyOf(outcome.proof()),
                            asSentence(outcome.reason()));
}

class AutoCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModelOrFolder(flags);
        flags.addFile("-o,--output", m_request.output, "The model or the folder to write");
        flags.addFile("--save-projects", m_request.projectFolder,
                      "A new folder for each judged plan and its profile; without -o, no model is written");
        m_plan.addProjects(flags);
        flags.addFile("--report", m_report, "Also write the result as an HTML page");
        flags.addSwitch("--force", m_request.writesIfFailed, "Write the result even if it has failed");
        addErrorLimit(flags, storeIn(m_maxError));
        addMeasures(flags, m_request.proving.measures);
        flags
            .addCount("--trials", 1, 10'000, storeIn(m_request.proving.mostTrials),
                      "The most trials in a round of tuning")
            .usually(std::to_string(m_request.proving.mostTrials));
        flags.addFile("--work", m_request.workBase, "The folder that keeps samples and profiles for the next run");
        flags.addSwitch("--fresh", m_request.proving.isFresh, "Reuse nothing from an earlier run");
        m_source.addTo(flags);
        flags.addCommandLine(m_program, "Your own program, whose calls of the models are recorded");
        addRuntimeFlags(flags, m_runtime);
        m_plan.addAll(flags, "all");
        m_plan.rewriteByDefault();
    }

    [[nodiscard]] Result<> checkUsage() const override {
        if (m_request.output.empty() && m_request.projectFolder.empty())
            return fail("--output is required");
        if (!m_program.empty() && m_source.isGiven())
            return fail("a program after -- makes all the inputs, so give no prompts, media or other inputs with it");
        return m_plan.checkUsage();
    }

    Result<> run(Console& console) override {
        HS_TRY(completeRequest(console));
        Devices devices(m_runtime);
        const auto onDevice = [&](const Demand& demand, const Devices::Work& work) {
            return runOnDevice(devices, demand, console, work);
        };
        HS_ASSIGN(const Outcome outcome, runAutoJob(m_request, onDevice, stepsOn(console)));
        if (!m_report.empty()) {
            HS_TRY(makeParentsOf(m_report));
            HS_TRY(writeWholeFile(m_report, htmlReport(outcome)));
        }
        console.result(outcomeToJson(outcome), describeOutcome(outcome));
        console.setLimitMet(outcome.proof() == Proof::Proven);
        return {};
    }

private:
    Result<> completeRequest(Console& console) {
        m_request.fitsFusionsToDevice = m_plan.leavesFusionsOpen();

        if (m_plan.isFolder()) {
            HS_ASSIGN(m_request.pipeline, Pipeline::open(m_plan.model()));
            HS_ASSIGN(m_request.starts, m_plan.loadEach(m_request.pipeline, PlanFlags::Weights::Leave, console));
        } else {
            HS_ASSIGN(m_request.starts.emplace_back(), m_plan.load(PlanFlags::Weights::Leave, console));
            HS_ASSIGN(m_request.pipeline, Pipeline::open(m_request.starts.front()->project.model));
        }
        const Project& first = m_request.starts.front()->project;
        HS_ASSIGN(m_request.samples, m_source.request(m_program.empty() ? first.inputs : InputChoice()));
        m_request.samples.program = m_program;
        m_request.samples.isFresh = m_request.proving.isFresh;
        MeasureRules& measures = m_request.proving.measures;
        m_request.errorLimit = m_maxError ? m_maxError : first.errorLimit;
        if (const std::optional<double> limit = m_request.errorLimit)
            measures.insert(measures.begin(), {.criterion = Criterion{Measure::MaxError, *limit}});
        HS_TRY(checkMeasures(measures, sourcesOf(m_request.starts)));
        return checkOutputs();
    }

    [[nodiscard]] Result<> checkReport() const {
        if (m_report.empty())
            return {};
        const fs::path report = resolved(m_report);
        if (!lowerCase(report.extension().string()).starts_with(".htm") || report == resolved(m_request.output))
            return fail("the report {} needs a name of its own that ends in .html", m_report.string());
        return checkWritable(report);
    }

    [[nodiscard]] Result<> checkProjectFolder() const {
        const fs::path& folder = m_request.projectFolder;
        if (folder.empty())
            return {};
        if (std::error_code ignored; fs::exists(folder, ignored) && !fs::is_empty(folder, ignored))
            return fail("{} is not empty; name a new folder for the projects", folder.string());
        if (!m_request.output.empty() && isWithin(resolved(folder), resolved(m_request.output)))
            return fail("the folder for the projects cannot lie inside the output");
        return checkWritable(resolved(folder));
    }

    /// One that does not exist yet replaces nothing.
    [[nodiscard]] Result<> checkOutputs() const {
        HS_TRY(checkReport());
        HS_TRY(checkProjectFolder());
        const Paths read = m_source.filesRead(m_request.samples.inputs);
        for (const fs::path& output : {m_report, m_request.pipeline.isFolder ? fs::path() : m_request.output}) {
            if (std::error_code ignored; !fs::exists(output, ignored))
                continue;
            for (const ConversionPtr& start : m_request.starts) {
                HS_TRY(m_plan.checkOutput(*start, output));
                HS_TRY(checkOutput(*start->source->model, read, output));
            }
        }
        return {};
    }

    PlanFlags m_plan;
    SourceFlags m_source;
    std::vector<std::string> m_program;
    RuntimeSettings m_runtime;
    fs::path m_report;
    std::optional<double> m_maxError;
    AutoRequest m_request;
};

} // namespace

CommandPtr makeAutoCommand() {
    return std::make_unique<AutoCommand>();
}

} // namespace halfscope::cli
