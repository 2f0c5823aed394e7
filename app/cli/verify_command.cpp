#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/profile_report.h"
#include "app/cli/source_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/load/load_model.h"
#include "core/pipeline/outcome.h"
#include "core/pipeline/plan_folder.h"
#include "gpu/job/member_samples.h"
#include "gpu/job/trials.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

std::string describeVerdict(const Model& original, const Verdict& verdict) {
    std::vector<std::vector<std::string>> outputs{{"MAX ERROR", "COSINE", "BY ITS OWN MEASURE", "OUTPUT"}};
    for (const Verdict::Output& output : verdict.outputs)
        outputs.push_back({formatError(output.maxError, output.mismatch),
                           std::isfinite(output.cosine) ? formatted("{:.6f}", output.cosine) : "-",
                           output.criterion.measure == Measure::MaxError ? "-" : output.describeFigure(),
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
    return text;
}

class VerifyCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModelOrFolder(flags, "ORIGINAL");
        flags.addFile("CONVERTED", m_converted, "From any converter; or give conversion flags, to try those");
        addErrorLimit(flags, storeIn(m_limit)).usually(formatted("{}", Verdict::usualLimit));
        addMeasures(flags, m_measures);
        m_inputs.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override {
        if (m_converted.empty() ? !m_plan.asksForConversion() && !m_plan.target() : m_plan.asksForConversion())
            return fail("expected either CONVERTED, or conversion flags such as --to fp16");
        return m_plan.checkUsage();
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ScratchPtr scratch, ScratchFolder::create());
        Devices devices(m_runtime);
        HS_ASSIGN(const Report report, m_plan.isFolder() ? verifyFolder(*scratch, devices, console)
                                                         : verifyFile(*scratch, devices, console));
        console.result(report.json, report.text);
        console.setLimitMet(report.json["ok"]);
        return {};
    }

private:
    /// With a measure, the max error counts only if a limit for it was given too.
    [[nodiscard]] Report reportOn(const Model& original, const Verdict& verdict, const Target& target) const {
        const double limit = m_limit.value_or(Verdict::usualLimit);
        bool isMet = true;
        std::string text = describeVerdict(original, verdict) + "\n";
        if (m_limit || m_measures.empty()) {
            isMet = verdict.maxError() <= limit;
            text += formatted("{} the limit of {}\n", isMet ? "Meets" : "Misses", limit);
        }
        if (!m_measures.empty()) {
            const bool meetsMeasures =
                verdict.excess() <= 1 && std::ranges::all_of(verdict.outputs, &Verdict::Output::isJudged);
            text += formatted("{} the limits of its measures\n", meetsMeasures ? "Meets" : "Misses");
            isMet = isMet && meetsMeasures;
        }
        Json json = verdictToJson(original, verdict);
        json.update({{"ok", isMet}, {"release", target.release.name}, {"target", target.key}, {"limit", limit}});
        return {json, text + formatted("Ran {}\n", verdict.describeRun())};
    }

    Result<Report> compare(const ModelPtr& original, const Model& converted, const SampleSource& samples,
                           Devices& devices, Console& console) const {
        const Target& recorded = plannedTargetOf(converted);
        const Target& target = Target::named(m_plan.target().value_or(std::string(recorded.key)),
                                             m_plan.release().value_or(std::string(recorded.release.name)));
        Verdict verdict;
        HS_TRY(runOnDevice(devices, Demand::toJudge(*original, target), console, [&](const Engine& engine) -> Result<> {
            HS_ASSIGN(const Verifier verifier, Verifier::create(original, samples, engine, console.job()));
            HS_ASSIGN(verdict, verifier.judge(converted, {.target = target, .measures = m_measures}, console.job()));
            if (!m_measures.empty() && verdict.excess() > 1)
                HS_TRY(verifier.addNoiseFloors(verdict, converted, m_measures, console.job()));
            console.warn(cautionsOn(verdict, engine, target));
            return {};
        }));
        if (!verdict.optimizedError)
            console.warn(
                {{"the model was not also run with the runtime's default optimizations, since the CPU cannot do "
                  "that with bfloat16 or with more than 1 GB of weights"}});
        for (const Verdict::Output& output : verdict.outputs)
            if (output.isChaotic())
                console.warn(
                    {{formatted("output '{}' is chaotic: a disturbance of rounding's size moves the original "
                                "itself to {}",
                                printable(output.name), output.criterion.describe(output.noiseFloor.value_or(0)))}});
        return reportOn(*original, verdict, target);
    }

    /// The original, and the file that was named or else a trial export.
    Result<std::pair<ModelPtr, ModelPtr>> loadBoth(const ScratchFolder& scratch, Console& console) const {
        if (m_converted.empty()) {
            HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::Scan, console));
            HS_ASSIGN(const ModelPtr converted,
                      exportForTrial(conversion->plan, *conversion->result->ranges, scratch, console.job()));
            return std::pair(conversion->source->model, converted);
        }
        HS_ASSIGN(const ModelPtr original, loadModel(m_plan.model(), console.job()));
        HS_ASSIGN(const ModelPtr converted, loadModel(m_converted, console.job()));
        return std::pair(original, converted);
    }

    Result<Report> verifyFile(const ScratchFolder& scratch, Devices& devices, Console& console) const {
        HS_ASSIGN(const auto models, loadBoth(scratch, console));
        const auto& [original, converted] = models;
        // The original's run may take long, so what is wrong with the other model is found first.
        HS_TRY(requireComplete(*converted));
        HS_TRY(Judge::create(*original, *converted));
        HS_TRY(checkMeasures(m_measures, {&original, 1}));
        HS_ASSIGN(const Project saved, m_plan.readProject());
        HS_ASSIGN(const SampleSource samples, m_inputs.load(original, saved.inputs, console));
        return compare(original, *converted, samples, devices, console);
    }

    /// The folder that was named, or else a trial export.
    Result<fs::path> convertedFolder(const Pipeline& pipeline, const ScratchFolder& scratch, Console& console) const {
        if (std::error_code ignored; !m_converted.empty() && !fs::is_directory(m_converted, ignored))
            return fail("the original is a folder, and {} is none", m_converted.string());
        if (!m_converted.empty())
            return m_converted;
        HS_ASSIGN(const auto loaded, m_plan.loadEach(pipeline, PlanFlags::Weights::Scan, console));
        HS_ASSIGN(const PlannedFolder planned, planFolder(pipeline, loaded, console.job()));
        console.warn(planned.warnings);
        HS_TRY(writePipeline(pipeline, planned.deliveries, scratch / "trial", console.job()));
        return scratch / "trial";
    }

    Result<Report> verifyFolder(const ScratchFolder& scratch, Devices& devices, Console& console) const {
        HS_ASSIGN(const Pipeline pipeline, Pipeline::open(m_plan.model()));
        HS_ASSIGN(const fs::path folder, convertedFolder(pipeline, scratch, console));
        HS_ASSIGN(const std::vector<ModelPtr> originals, pipeline.loadModels(console.job()));
        HS_TRY(checkMeasures(m_measures, originals));
        HS_ASSIGN(const SampleRequest request, m_inputs.request());
        HS_ASSIGN(const auto sources, findSamples(pipeline, originals, request, stepsOn(console)));
        std::vector<bool> isJudged;
        for (std::size_t index = 0; index < originals.size(); ++index) {
            std::error_code ignored;
            isJudged.push_back(!sources[index].empty() &&
                               fs::exists(pipeline.placeOf(pipeline.members[index].path, folder), ignored));
        }

        Report all{{{"ok", true}, {"models", Json::object()}, {"not_judged", Json::array()}}};
        for (std::size_t index = 0; index < originals.size(); ++index) {
            const auto& [name, path] = pipeline.members[index];
            bool isMet = false;
            if (isJudged[index]) {
                HS_ASSIGN(const ModelPtr converted, loadModel(pipeline.placeOf(path, folder), console.job()));
                const SampleSource samples = concatenated(sources[index]);
                console.warn(samples.notices);
                HS_ASSIGN(const Report report,
                          within(printable(name), compare(originals[index], *converted, samples, devices, console)));
                isMet = report.json["ok"];
                all.json["models"][name] = report.json;
                all.text += formatted("{}\n{}\n", printable(name), report.text);
            } else {
                const ModelOutcome passed = passOver(pipeline, originals, isJudged, index);
                std::error_code ignored;
                isMet = !passed.counts && (passed.delivery.kind == Delivery::Kind::LeftOut ||
                                           fs::exists(pipeline.placeOf(path, folder), ignored));
                all.json["not_judged"].push_back(name);
                all.text += formatted("{} was not judged: {}\n\n", printable(name),
                                      sources[index].empty() ? "no sample is for it" : "the converted folder lacks it");
            }
            all.json["ok"] = all.json["ok"] && isMet;
        }
        all.text += all.json["ok"] ? "The folder meets its limits\n" : "The folder is not shown to meet its limits\n";
        return all;
    }

    PlanFlags m_plan;
    fs::path m_converted;
    std::optional<double> m_limit;
    MeasureRules m_measures;
    SourceFlags m_inputs;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeVerifyCommand() {
    return std::make_unique<VerifyCommand>();
}

} // namespace halfscope::cli
