#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/interchange/scripts.h"

namespace halfscope::cli {
namespace {

class ScriptCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        flags.addFile("-o,--output", m_output, "The file to write").required();
        flags.addChoice<ScriptFormat>(
            "--format",
            {{"ort", ScriptFormat::Ort},
             {"occ", ScriptFormat::Occ},
             {"autocast", ScriptFormat::AutoCast},
             {"json", ScriptFormat::OwnList},
             {"text", ScriptFormat::Text},
             {"command", ScriptFormat::Command}},
            storeIn(m_format),
            "For ONNX Runtime's converter, onnxconverter-common or AutoCast; a list; or our own command");
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::Scan, console));
        const bool writesList = m_format == ScriptFormat::OwnList || m_format == ScriptFormat::Text;
        HS_TRY(m_plan.checkOutput(*conversion, m_output,
                                  writesList ? PlanFlags::Replaces::List : PlanFlags::Replaces::Nothing));
        HS_TRY(saveScript(*conversion, m_format, m_output));
        const bool isOurs = m_format == ScriptFormat::Command;
        const std::size_t blocked = (isOurs ? conversion->plan : conversion->sourcePlan)->totals.blockedNodes;
        if (conversion->isRewritten() && !isOurs)
            console.warn(
                {{"only --format command carries fusions and rescaling; this file is for the model without them"}});
        console.warn(conversion->plan->warnings);
        console.result({{"blocked_nodes", blocked}, {"files", {m_output.string()}}},
                       formatted("Wrote {}, which blocks {}\n", m_output.string(), countOf(blocked, "node")));
        return {};
    }

private:
    PlanFlags m_plan;
    std::filesystem::path m_output;
    ScriptFormat m_format = ScriptFormat::Ort;
};

} // namespace

CommandPtr makeScriptCommand() {
    return std::make_unique<ScriptCommand>();
}

} // namespace halfscope::cli
