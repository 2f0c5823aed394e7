#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/export/export_model.h"

namespace halfscope::cli {
namespace {

std::string describeFusion(const Conversion& conversion) {
    if (!conversion.isRewritten())
        return {};
    const std::string effect = describe(conversion.effectOf(nullptr));
    return formatted("{} became {}{}{}\n", countOf(conversion.source->model->nodes.size(), "node"),
                     formatCount(conversion.result->model->nodes.size()), effect.empty() ? "" : "; ", effect);
}

class ConvertCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_plan.addModel(flags);
        flags.addFile("-o,--output", m_output, "The model to write").required();
        m_plan.addAll(flags);
    }

    [[nodiscard]] Result<> checkUsage() const override { return m_plan.checkUsage(); }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ConversionPtr conversion, m_plan.load(PlanFlags::Weights::LeaveToExport, console));
        HS_TRY(m_plan.checkOutput(*conversion, m_output));
        console.warn(runtimeWarnings(*conversion));
        HS_ASSIGN(const Exported exported,
                  exportModel(conversion->plan, *conversion->result->ranges, m_output, console.job()));
        const PlanTotals& totals = exported.plan->totals;
        std::vector<std::string> files;
        std::ranges::transform(exported.files, std::back_inserter(files),
                               [](const auto& path) { return path.string(); });
        console.warn(exported.warnings);
        console.result({{"casts", totals.casts},
                        {"casts_added", totals.addedCasts},
                        {"casts_removed", totals.removedCasts},
                        {"half_nodes", totals.halfNodes},
                        {"full_nodes", totals.fullNodes},
                        {"blocked_nodes", totals.blockedNodes},
                        {"weight_bytes", totals.weightBytes},
                        {"nodes", exported.plan->model().nodes.size()},
                        {"release", exported.plan->target->release.name},
                        {"target", exported.plan->target->key},
                        {"files", files}},
                       formatted("Wrote {}\n{} in {}, {} in float32 ({} blocked), {} added, {} of weights\n{}",
                                 join(files, " and "), countOf(totals.halfNodes, "node"), exported.plan->half->name,
                                 formatCount(totals.fullNodes), formatCount(totals.blockedNodes),
                                 countOf(totals.addedCasts, "Cast"), formatBytes(totals.weightBytes),
                                 describeFusion(*conversion) + describeSource(exported.ranges) +
                                     describeRelease(*exported.plan) + "\n"));
        return {};
    }

private:
    PlanFlags m_plan;
    std::filesystem::path m_output;
};

} // namespace

CommandPtr makeConvertCommand() {
    return std::make_unique<ConvertCommand>();
}

} // namespace halfscope::cli
