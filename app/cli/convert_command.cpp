#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/convert/payoff.h"
#include "core/pipeline/outcome.h"
#include "core/pipeline/plan_folder.h"

namespace halfscope::cli {
namespace {

std::string describeFusion(const Conversion& conversion) {
    if (conversion.project.fusion.rules.empty())
        return {};
    const std::string effect = describe(conversion.effectOf(nullptr),
                                        conversion.result->rescalings.empty() ? "fusing" : "fusing with rescaling");
    return formatted("{} became {}{}{}\n", countOf(conversion.source->model->nodes.size(), "node"),
                     formatCount(conversion.result->model->nodes.size()), effect.empty() ? "" : "; ", effect);
}

std::string describeRescalings(const Conversion& conversion) {
    std::string text;
    for (const Rescaling& rescaling : conversion.result->rescalings)
        text += formatted("Rescaled: {}\n", rescaling.describe());
    return text;
}

std::string describeExport(const Conversion& conversion, const Exported& exported) {
    const PlanTotals& totals = exported.plan->totals;
    return formatted("Wrote {}\n{} in {}, {} in float32 ({} blocked), {} added, {} of weights\n{}{}",
                     join(textsOf(exported.files), " and "), countOf(totals.halfNodes, "node"),
                     exported.plan->half->name, formatCount(totals.fullNodes), formatCount(totals.blockedNodes),
                     countOf(totals.addedCasts, "Cast"), formatBytes(totals.weightBytes),
                     describeFusion(conversion) + describeRescalings(conversion), describeSource(exported.ranges));
}

class ConvertCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModelOrFolder(flags);
        flags.addFile("-o,--output", m_output, "The model or the folder to write").required();
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override { return m_plan.isFolder() ? runOnFolder(console) : runOnFile(console); }

private:
    Result<> runOnFile(Console& console) const {
        HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::LeaveToExport, console));
        HS_TRY(m_plan.checkOutput(*conversion, m_output));
        console.warn(runtimeWarnings(*conversion));
        HS_ASSIGN(const Exported exported,
                  exportModel(conversion->plan, *conversion->result->ranges, m_output, console.job()));
        console.warn(exported.warnings);
        console.warn(speedWarnings(*exported.plan, *conversion->result->ranges));
        console.result(planToJson(*exported.plan, conversion->result->rescalings, exported.files),
                       describeExport(*conversion, exported) + describeRelease(*exported.plan) + "\n");
        return {};
    }

    Result<> runOnFolder(Console& console) const {
        HS_ASSIGN(const Pipeline pipeline, Pipeline::open(m_plan.model()));
        HS_TRY(checkPipelineOutput(pipeline, m_output));
        HS_ASSIGN(const auto loaded, m_plan.loadEach(pipeline, PlanFlags::Weights::LeaveToExport, console));
        HS_ASSIGN(const PlannedFolder planned, planFolder(pipeline, loaded, console.job()));
        console.warn(planned.warnings);
        HS_ASSIGN(const WrittenPipeline written, writePipeline(pipeline, planned.deliveries, m_output, console.job()));

        Json json{{"files", textsOf(written.files)}};
        std::string text;
        for (std::size_t index = 0; index < loaded.size(); ++index) {
            if (const std::optional<Exported>& exported = written.exports[index]) {
                console.warn(exported->warnings);
                json["models"][pipeline.members[index].name] =
                    planToJson(*exported->plan, loaded[index]->result->rescalings, exported->files);
                text += describeExport(*loaded[index], *exported) + "\n";
            }
        }
        console.result(json, text + describeRelease(*loaded.front()->plan) + "\n");
        return {};
    }

    PlanFlags m_plan;
    std::filesystem::path m_output;
};

} // namespace

CommandPtr makeConvertCommand() {
    return std::make_unique<ConvertCommand>();
}

} // namespace halfscope::cli
