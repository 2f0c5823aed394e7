#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/run_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "gpu/verifier.h"

namespace halfscope::cli {
namespace {

std::string describeVerdict(const Model& original, const Verdict& verdict, double limit) {
    std::vector<std::vector<std::string>> outputs{{"MAX ERROR", "COSINE", "OUTPUT"}};
    for (const Verdict::Output& output : verdict.outputs)
        outputs.push_back({formatError(output.maxError, output.mismatch),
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

class VerifyCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags, "ORIGINAL");
        flags.addFile("CONVERTED", m_converted, "From any converter; or give conversion flags, to try those");
        addErrorLimit(flags, m_limit).usually(formatted("{}", Verdict::usualLimit));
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
        HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
        HS_ASSIGN(const auto models, loadBoth(*folder, console));
        const auto& [original, converted] = models;
        // The original's run may take long, so what is wrong with the other model is found first.
        HS_TRY(requireComplete(*converted));
        HS_TRY(Judge::create(*original, *converted));
        HS_ASSIGN(const SampleSource samples, m_inputs.load(original, console));
        const Target& recorded = plannedTargetOf(*converted);
        const Target& target = Target::named(m_plan.target().value_or(std::string(recorded.key)),
                                             m_plan.release().value_or(std::string(recorded.release.name)));
        Devices devices(m_runtime);
        Verdict verdict;
        HS_TRY(runOnDevice(devices, Demand::toJudge(*original, target), console, [&](const Engine& engine) -> Result<> {
            HS_ASSIGN(const Verifier verifier, Verifier::create(original, samples, engine, console.job()));
            HS_ASSIGN(verdict, verifier.judge(*converted, {.target = target}, console.job()));
            console.warn(cautionsOn(verdict, engine, target));
            return {};
        }));
        if (!verdict.optimizedError)
            console.warn(
                {{"the model was not also run with the runtime's default optimizations, since the CPU cannot do "
                  "that with bfloat16 or with more than 1 GB of weights"}});

        const bool isMet = verdict.maxError() <= m_limit;
        Json json = verdictToJson(*original, verdict);
        json["ok"] = isMet;
        json["release"] = target.release.name;
        json["target"] = target.key;
        json["limit"] = m_limit;
        console.result(std::move(json), describeVerdict(*original, verdict, m_limit));
        console.setLimitMet(isMet);
        return {};
    }

private:
    /// The original, and the file that was named or else a trial export.
    Result<std::pair<ModelPtr, ModelPtr>> loadBoth(const ScratchFolder& folder, Console& console) const {
        if (m_converted.empty()) {
            HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::Scan, console));
            HS_ASSIGN(const ModelPtr converted,
                      exportForTrial(conversion->plan, *conversion->result->ranges, folder, console.job()));
            return std::pair(conversion->source->model, converted);
        }
        HS_ASSIGN(const ModelPtr original, loadModel(m_plan.model(), console.job()));
        HS_ASSIGN(const ModelPtr converted, loadModel(m_converted, console.job()));
        return std::pair(original, converted);
    }

    PlanFlags m_plan;
    std::filesystem::path m_converted;
    double m_limit = Verdict::usualLimit;
    InputFlags m_inputs;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeVerifyCommand() {
    return std::make_unique<VerifyCommand>();
}

} // namespace halfscope::cli
