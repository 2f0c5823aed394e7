#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/source_flags.h"
#include "core/accuracy/tuner.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/interchange/block_list_file.h"
#include "gpu/job/trials.h"
#include "gpu/profiler.h"

namespace halfscope::cli {
namespace {

/// Tuning starts from the risks, which take a profile.
Result<ConversionPtr> withProfile(const ConversionPtr& given, const SampleSource& samples, const Engine& engine,
                                  Console& console) {
    if (given->source->ranges->run)
        return given;
    const Model& model = *given->source->model;
    HS_ASSIGN(const Profiled profiled, profileModel(model, samples, engine, console.job()));
    if (profiled.interruption)
        return Failure(*profiled.interruption);
    HS_ASSIGN(RangeTable ranges, profiledRanges(model, profiled.profile, console.job()));
    const Source source{given->sourcePlan->subject, std::make_shared<RangeTable>(std::move(ranges))};
    return convert(source, given->project, nullptr, console.job());
}

/// What `tuned` blocks beyond `given`, the plan of the flags alone, as the source model knows it.
std::vector<std::string> addedNodes(const Conversion& start, const Plan& given, const Plan& tuned) {
    std::vector<NodeId> nodes;
    std::ranges::copy_if(tuned.model().nodes.ids(), std::back_inserter(nodes),
                         [&](NodeId node) { return tuned.nodes[node].isBlocked() && !given.nodes[node].isBlocked(); });
    return start.sourceIdsOf(nodes);
}

/// Nothing if a fair share of the compute is in half precision.
std::optional<std::string> describeLostGain(const Trial& best) {
    if (best.isAllFull())
        return "all of the compute stays in float32, so the conversion gains nothing";
    if (best.isNearlyAllFull())
        return "nearly all of the compute stays in float32, so the conversion gains little";
    return {};
}

std::string describeOutcome(const Tuned& tuned) {
    if (tuned.isMet) {
        const std::string met =
            tuned.wasStopped ? "Stopped early, and the best list so far meets the limit" : "The list meets the limit";
        const std::optional<std::string> lost = describeLostGain(tuned.best);
        return lost ? formatted("{}, but {}", met, *lost) : met;
    }
    if (tuned.isOutOfReach)
        return "The limit cannot be met: nothing is left to block. The list is the most accurate one";
    return tuned.wasStopped ? "Stopped before any list met the limit. The list is the most accurate so far"
                            : "No list met the limit within the trials allowed. The list is the most accurate one";
}

void reportTuning(const std::vector<std::string>& added, const Tuned& tuned, const Verdict& run,
                  const std::filesystem::path& output, Console& console) {
    Json trials = Json::array();
    std::vector<std::vector<std::string>> rows{{"TRIAL", "NODES ADDED", "COMPUTE IN FLOAT32", "MAX ERROR"}};
    for (const Trial& trial : tuned.trials) {
        trials.push_back({{"added_nodes", trial.addedNodes},
                          {"max_error", finiteOrNull(trial.error)},
                          {"mismatch", textOrNull(trial.mismatch)},
                          {"full_share", trial.fullShare}});
        rows.push_back({std::to_string(trials.size()), formatCount(trial.addedNodes),
                        formatted("{:.2f}%", 100 * trial.fullShare), formatError(trial.error, trial.mismatch)});
    }

    if (const std::optional<std::string> lost = describeLostGain(tuned.best))
        console.warn({{*lost}});
    console.result(
        {{"ok", tuned.isMet},
         {"max_error", finiteOrNull(tuned.best.error)},
         {"mismatch", textOrNull(tuned.best.mismatch)},
         {"full_share", tuned.best.fullShare},
         {"all_float32", tuned.best.isAllFull()},
         {"nearly_all_float32", tuned.best.isNearlyAllFull()},
         {"added", added},
         {"blocked_nodes", tuned.plan->totals.blockedNodes},
         {"trials", trials},
         {"stopped", tuned.wasStopped},
         {"outcome", describeOutcome(tuned)},
         {"emulated", run.isEmulated},
         {"device", run.device},
         {"runtime_version", run.runtimeVersion},
         {"samples", run.samples},
         {"random_inputs", run.hasRandomInputs},
         {"files", {output.string()}}},
        formatted("{}\n{}\nWrote {}, which blocks {}: error {}, {:.2f}% of the compute in float32\nEach trial ran {}\n",
                  formatTable(rows), describeOutcome(tuned), output.string(),
                  countOf(tuned.plan->totals.blockedNodes, "node"), formatError(tuned.best.error, tuned.best.mismatch),
                  100 * tuned.best.fullShare, run.describeRun()));
}

class TuneCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        flags.addFile("-o,--output", m_output, "The block list to write").required();
        addErrorLimit(flags, storeIn(m_goal.maxError)).required();
        flags.addCount("--trials", 1, 10'000, storeIn(m_goal.mostTrials), "The most conversions to try")
            .usually(std::to_string(m_goal.mostTrials));
        m_inputs.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ConversionPtr given, m_plan.load(PlanFlags::Weights::Scan, console));
        const ModelPtr& model = given->source->model;
        HS_TRY(m_plan.checkOutput(*given, m_output, PlanFlags::Replaces::List));
        HS_TRY(checkOutput(*model, m_inputs.filesRead(given->project.inputs), m_output));
        HS_ASSIGN(const SampleSource samples, m_inputs.load(model, given->project.inputs, console));
        Devices devices(m_runtime);
        ConversionPtr start;
        Tuning tuning;
        const auto work = [&](const Engine& engine) -> Result<> {
            HS_ASSIGN(start, withProfile(given, samples, engine, console));
            HS_ASSIGN(tuning, tuneOn(engine, *start, samples, m_goal, {}, console.job()));
            console.warn(cautionsOn(tuning.lastVerdict, engine, *start->plan->target));
            return {};
        };
        HS_TRY(runOnDevice(devices, Demand::toJudge(*model, *given->plan->target), console, work));
        const auto& [tuned, lastVerdict] = tuning;
        HS_TRY(writeWholeFile(m_output, blockListToJson(start->blockListOf(*tuned.plan), *model)));
        reportTuning(addedNodes(*start, *given->plan, *tuned.plan), tuned, lastVerdict, m_output, console);
        console.setLimitMet(tuned.isMet);
        return {};
    }

private:
    PlanFlags m_plan;
    std::filesystem::path m_output;
    TuningGoal m_goal;
    SourceFlags m_inputs;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeTuneCommand() {
    return std::make_unique<TuneCommand>();
}

} // namespace halfscope::cli
