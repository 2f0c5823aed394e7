#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "core/accuracy/judge.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/precision/block_list_file.h"
#include "core/ranges/range_json.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/export_model.h"
#include "gpu/profiler.h"
#include "gpu/verifier.h"

namespace halfscope::cli {
namespace {

std::string describeVerdict(const Model& original, const Verdict& verdict, double limit) {
    std::vector<std::vector<std::string>> outputs{{"MAX ERROR", "COSINE", "OUTPUT"}};
    for (const Verdict::Output& output : verdict.outputs)
        outputs.push_back({formatError(output.maxError),
                           std::isfinite(output.cosine) ? formatted("{:.6f}", output.cosine) : "-",
                           printable(output.name) + (output.note.empty() ? "" : ": " + output.note)});
    std::vector<std::vector<std::string>> nodes{{"ADDS", "OP", "WHERE THE ERROR GROWS MOST"}};
    for (const NodeId node : verdict.worstNodes(5))
        nodes.push_back(
            {formatError(verdict.nodes[node].growth), printable(original.nodes[node].op), original.nodes[node].id});
    std::string text = formatTable(outputs) + (nodes.size() > 1 ? "\n" + formatTable(nodes) : "");
    if (!verdict.firstNonFinite.empty())
        text += formatted("\nThe first node to make NaN or infinity is {}\n", printable(verdict.firstNonFinite));
    if (!verdict.firstZeroed.empty())
        text += formatted("\nAn overflow comes out as zeros at {}\n", verdict.firstZeroed);
    return text + formatted("\n{} the limit of {}\nRan {}\n", verdict.maxError() <= limit ? "Meets" : "Misses", limit,
                            verdict.describeRun());
}

/// An export is for CUDA, which emulation predicts better than WebGPU does.
constexpr Demand forJudging{.acceptsWebGpu = false};

/// What limits the worth of a verdict on a model that was planned for `release`.
std::vector<std::string> cautionsOn(const Verdict& verdict, const Engine& engine, std::string_view release) {
    std::vector<std::string> cautions;
    if (verdict.ranOnWebGpu())
        cautions.emplace_back(
            "WebGPU sums in half precision where CUDA does not, so its errors are often several times "
            "CUDA's");
    if (engine.kind == EngineKind::Cuda && !engine.runtime.version().starts_with(formatted("{}.", release)))
        cautions.push_back(
            formatted("the model was planned for ONNX Runtime {}, and ran on {}; releases differ in which "
                      "sums they keep in half precision",
                      printable(release), engine.runtime.version()));
    return cautions;
}

/// The original, and the file that was named or else a trial export.
Result<std::pair<ModelPtr, ModelPtr>> loadBoth(const Arguments& arguments, const ScratchFolder& folder,
                                               Console& console) {
    if (arguments.converted.empty()) {
        HS_ASSIGN(const Planned planned, loadPlan(arguments, console));
        HS_ASSIGN(const ModelPtr converted, exportForTrial(planned.plan, planned.ranges, folder, console.job()));
        return std::pair(planned.sourcePlan().subject->model, converted);
    }
    HS_ASSIGN(const ModelPtr original, loadModel(arguments.model, console.job()));
    HS_ASSIGN(const ModelPtr converted, loadModel(arguments.converted, console.job()));
    return std::pair(original, converted);
}

/// Tuning starts from the risks, which take a profile.
Result<Planned> withProfile(Planned planned, const SampleSource& samples, const Engine& engine, Console& console) {
    if (planned.ranges.run)
        return planned;
    const SubjectPtr subject = planned.sourcePlan().subject;
    HS_ASSIGN(const Profiled profiled, profileModel(*subject->model, samples, engine, console.job()));
    if (profiled.interruption)
        return Failure(*profiled.interruption);
    HS_ASSIGN(RangeTable ranges, profiledRanges(*subject->model, profiled.profile));
    return planWithFusions(subject, std::move(ranges), planned.sourcePlan().options, console.job());
}

struct Tuning {
    Planned start;
    Tuned tuned;
    Verdict lastVerdict;
};

Result<Tuning> tuneOn(const Engine& engine, const Planned& given, const SampleSource& samples, const TuningGoal& goal,
                      Console& console) {
    HS_ASSIGN(const Planned start, withProfile(given, samples, engine, console));
    HS_ASSIGN(const WorkPtr work, countWork(start.plan->model(), start.ranges, {}));
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    // The errors must be those of the nodes that the plan has, so a fused model is compared with itself in float32.
    HS_ASSIGN(const Verifier verifier, Verifier::create(start.plan->subject->model, samples, engine, console.job()));

    const Verifier::Terms terms{.release = start.plan->options.release, .hopelessError = goal.maxError};
    Verdict last;
    const auto tryPlan = [&](const PlanPtr& plan, const JobContext& job) -> Result<Verdict> {
        HS_ASSIGN(const ModelPtr converted, exportForTrial(plan, start.ranges, *folder, job));
        HS_ASSIGN(last, verifier.judge(*converted, terms, job));
        return last;
    };
    HS_ASSIGN(const Tuned tuned, tune(start.plan, start.ranges, *work, goal, tryPlan, console.job()));
    console.warn(cautionsOn(last, engine, terms.release));
    return Tuning{start, tuned, last};
}

/// What `tuned` blocks beyond `given`, the plan of the flags alone, as the source model knows it.
std::vector<std::string> addedNodes(const Planned& start, const Plan& given, const Plan& tuned) {
    std::vector<NodeId> nodes;
    std::ranges::copy_if(tuned.model().nodes.ids(), std::back_inserter(nodes),
                         [&](NodeId node) { return tuned.nodes[node].isBlocked() && !given.nodes[node].isBlocked(); });
    return start.sourceIdsOf(nodes);
}

std::string describeOutcome(const Tuned& tuned) {
    if (tuned.isMet)
        return tuned.wasStopped ? "Stopped early, and the best list so far meets the limit"
                                : "The list meets the limit";
    if (tuned.isOutOfReach)
        return "The limit cannot be met: nothing is left to block. The list is the most accurate one";
    return tuned.wasStopped ? "Stopped before any list met the limit. The list is the most accurate so far"
                            : "No list met the limit within the trials allowed. The list is the most accurate one";
}

void reportTuning(const std::vector<std::string>& added, const Tuned& tuned, const Verdict& run,
                  const Arguments& arguments, Console& console) {
    Json trials = Json::array();
    std::vector<std::vector<std::string>> rows{{"TRIAL", "NODES ADDED", "COMPUTE IN FLOAT32", "MAX ERROR"}};
    for (const Trial& trial : tuned.trials) {
        trials.push_back({{"added_nodes", trial.addedNodes},
                          {"max_error", finiteOrNull(trial.error)},
                          {"full_share", trial.fullShare}});
        rows.push_back({std::to_string(trials.size()), formatCount(trial.addedNodes),
                        formatted("{:.2f}%", 100 * trial.fullShare), formatError(trial.error)});
    }

    console.result(
        {{"ok", tuned.isMet},
         {"max_error", finiteOrNull(tuned.best.error)},
         {"full_share", tuned.best.fullShare},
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
         {"files", {arguments.output.string()}}},
        formatted("{}\n{}\nWrote {}, which blocks {}: error {}, {:.2f}% of the compute in float32\nEach trial ran {}\n",
                  formatTable(rows), describeOutcome(tuned), arguments.output.string(),
                  countOf(tuned.plan->totals.blockedNodes, "node"), formatError(tuned.best.error),
                  100 * tuned.best.fullShare, run.describeRun()));
}

} // namespace

Result<> runVerify(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    HS_ASSIGN(const auto models, loadBoth(arguments, *folder, console));
    const auto& [original, converted] = models;
    // The original's run may take long, so what is wrong with the other model is found first.
    HS_TRY(requireComplete(*converted));
    HS_TRY(Judge::create(*original, *converted));
    HS_ASSIGN(const SampleSource samples, loadSamples(original, arguments));
    const std::string release =
        arguments.hasRelease ? arguments.plan.release : plannedReleaseOf(*converted).value_or(arguments.plan.release);
    Devices devices(arguments.runtime);
    Verdict verdict;
    HS_TRY(runOnDevice(devices, forJudging, console, [&](const Engine& engine) -> Result<> {
        HS_ASSIGN(const Verifier verifier, Verifier::create(original, samples, engine, console.job()));
        HS_ASSIGN(verdict, verifier.judge(*converted, {.release = release}, console.job()));
        console.warn(cautionsOn(verdict, engine, release));
        return {};
    }));
    if (!verdict.optimizedError)
        console.warn({{"the model was not also run with the runtime's default optimizations, since the CPU cannot do "
                       "that with bfloat16 or with more than 1 GB of weights"}});

    const bool isMet = verdict.maxError() <= arguments.goal.maxError;
    Json json = verdictToJson(*original, verdict);
    json["ok"] = isMet;
    json["release"] = release;
    json["limit"] = arguments.goal.maxError;
    console.result(std::move(json), describeVerdict(*original, verdict, arguments.goal.maxError));
    console.setLimitMet(isMet);
    return {};
}

Result<> runTune(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const Planned given, loadPlan(arguments, console));
    HS_ASSIGN(const SampleSource samples, loadSamples(given.sourcePlan().subject->model, arguments));
    Devices devices(arguments.runtime);
    Tuning tuning;
    HS_TRY(runOnDevice(devices, forJudging, console, [&](const Engine& engine) -> Result<> {
        HS_ASSIGN(tuning, tuneOn(engine, given, samples, arguments.goal, console));
        return {};
    }));
    const auto& [start, tuned, lastVerdict] = tuning;
    HS_TRY(
        writeWholeFile(arguments.output, blockListToJson(start.blockListOf(*tuned.plan), start.sourcePlan().model())));
    reportTuning(addedNodes(start, *given.plan, *tuned.plan), tuned, lastVerdict, arguments, console);
    console.setLimitMet(tuned.isMet);
    return {};
}

} // namespace halfscope::cli
