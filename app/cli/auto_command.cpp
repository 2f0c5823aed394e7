#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/run_flags.h"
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
        flags.addFile("-o,--output", m_request.output, "The model or the folder to write").required();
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
        addSourceFlags(flags);
        addRuntimeFlags(flags, m_runtime);
        m_plan.addAll(flags, "all");
        m_plan.rescaleByDefault();
    }

    [[nodiscard]] Result<> checkUsage() const override {
        const RecordingRequest& recording = m_request.samples.recording;
        const bool hasOtherSource = !recording.prompts.empty() || !recording.media.empty() || !m_promptFiles.empty() ||
                                    !m_inputs.files.empty() || m_inputs.random != RandomInputs();
        if (!recording.program.empty() && hasOtherSource)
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
    void addSourceFlags(Flags& flags) {
        RecordingRequest& recording = m_request.samples.recording;
        const auto takePrompt = [&recording](const std::string& prompt) -> Result<> {
            recording.prompts.push_back(prompt);
            return {};
        };
        const std::vector<Flag> others = m_inputs.addTo(flags);
        for (const Flag source :
             {flags.addFiles("--prompts", m_promptFiles, "A text file with one prompt a line"),
              flags.addRepeatable("--prompt", "TEXT", takePrompt, "One prompt"),
              flags.addFiles("--media", recording.media, "A picture, a recording, or a folder of them")})
            for (const Flag other : others)
                source.excludes(other);
        flags.addCount("--steps", 1, 100'000, storeIn(recording.steps), "Tokens to generate, or steps of diffusion")
            .usually("32 or 20");
        flags.addFile("--python", recording.python,
                      "The Python that runs prompts and media; default: that on the PATH");
        flags.addCommandLine(recording.program, "Your own program, whose calls of the models are recorded");
    }

    Result<> completeRequest(Console& console) {
        SampleRequest& samples = m_request.samples;
        samples.files = m_inputs.files;
        samples.random = m_inputs.random;
        samples.recording.isFresh = m_request.proving.isFresh;
        for (const fs::path& file : m_promptFiles) {
            HS_ASSIGN(const std::vector<std::string> prompts, readPrompts(file));
            std::ranges::copy(prompts, std::back_inserter(samples.recording.prompts));
        }
        MeasureRules& measures = m_request.proving.measures;
        if (m_maxError)
            measures.insert(measures.begin(), {.criterion = Criterion{Measure::MaxError, *m_maxError}});
        m_request.fitsFusionsToDevice = m_plan.leavesFusionsOpen();

        if (m_plan.isFolder()) {
            HS_ASSIGN(m_request.pipeline, Pipeline::open(m_plan.model()));
            HS_ASSIGN(m_request.starts, m_plan.loadEach(m_request.pipeline, PlanFlags::Weights::Leave, console));
        } else {
            HS_ASSIGN(m_request.starts.emplace_back(), m_plan.load(PlanFlags::Weights::Leave, console));
            HS_ASSIGN(m_request.pipeline, Pipeline::open(m_request.starts.front()->project.model));
        }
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

    /// One that does not exist yet replaces nothing.
    [[nodiscard]] Result<> checkOutputs() const {
        HS_TRY(checkReport());
        Paths read = m_promptFiles;
        std::ranges::copy(m_inputs.files, std::back_inserter(read));
        std::ranges::copy(m_request.samples.recording.media, std::back_inserter(read));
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
    InputFlags m_inputs;
    RuntimeSettings m_runtime;
    Paths m_promptFiles;
    fs::path m_report;
    std::optional<double> m_maxError;
    AutoRequest m_request;
};

} // namespace

CommandPtr makeAutoCommand() {
    return std::make_unique<AutoCommand>();
}

} // namespace halfscope::cli
