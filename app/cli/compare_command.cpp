#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/source_flags.h"
#include "core/base/text.h"
#include "core/compare/aligned_models.h"
#include "core/compare/difference_json.h"
#include "core/compare/parting.h"
#include "core/export/export_model.h"
#include "core/load/load_model.h"
#include "gpu/job/trials.h"
#include "gpu/verifier.h"

namespace halfscope::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

/// Of each kind of change, the model's own groups and the largest.
Table tabulate(std::span<const ChangeGroup> groups) {
    constexpr std::size_t mostRows = 6;
    Table rows{{"CHANGE", "COUNT", "WHAT"}};
    for (const Change change : allChanges) {
        std::vector<const ChangeGroup*> some;
        for (const ChangeGroup& group : groups)
            if (group.change == change)
                some.push_back(&group);
        if (some.size() > mostRows)
            std::ranges::stable_sort(some, std::greater(),
                                     [](const ChangeGroup* each) { return std::pair(each->isOfModel, each->count); });
        std::size_t rest = 0;
        for (std::size_t index = 0; index < some.size(); ++index) {
            const ChangeGroup& group = *some[index];
            if (index >= mostRows && some.size() > mostRows + 1)
                rest += group.count;
            else
                rows.push_back({std::string(group.key()), formatCount(group.count),
                                group.what + (group.place.empty() ? "" : formatted(" ({})", group.place))});
        }
        if (rest > 0)
            rows.push_back({std::string(keyOf(change)), formatCount(rest), "more, which --json lists"});
    }
    return rows;
}

std::string describeParting(const Model& first, const Verdict& verdict, const Parting& parting) {
    Table rows{{"ADDS", "OP", "WHERE THE ERROR GROWS MOST"}};
    for (const NodeId node : parting.growing)
        rows.push_back(
            {formatError(verdict.nodes[node].growth), printable(first.nodes[node].op), first.nodes[node].id});
    return formatted("\n{}\n{}\nRan {}\n", parting.summary, rows.size() > 1 ? "\n" + formatTable(rows) : "",
                     verdict.describeRun());
}

class CompareCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        m_first.addModel(flags, "A");
        flags.addFile("B", m_second, "Another model; without it, A is a project, and B is what it would export");
        flags.addSwitch("--require-same", m_requiresSame, "Exit with 3 unless the models are shown to be the same");
        flags.addSwitch("--run", m_runs, "Run both, and find where their values part; any inputs or --device imply it");
        addErrorLimit(flags, storeIn(m_limit)).usually("0.05 with half precision, else 0.001");
        m_source.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
    }

    [[nodiscard]] Result<> checkUsage() const override {
        if (m_second.empty() && !m_first.asksForConversion())
            return fail("expected two models, or one project");
        return {};
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const Project project, m_first.readProject());
        HS_ASSIGN(const ScratchPtr scratch, ScratchFolder::create());
        HS_ASSIGN(const DifferencePtr difference, findDifference(project, *scratch, console));
        const std::vector<ChangeGroup> groups = groupChanges(*difference);
        Json json = differenceToJson(*difference, groups);
        std::string text = summarize(*difference) + "\n" + (groups.empty() ? "" : "\n" + formatTable(tabulate(groups)));
        for (const std::string& part : difference->notCompared)
            text += formatted("\nNot compared: {}\n", part);

        if (runs()) {
            const double limit = m_limit.value_or(usualPartingLimit(*difference));
            HS_ASSIGN(const Verdict verdict, runBoth(*difference, project, console));
            const Parting parting = findParting(*difference->first, verdict, limit);
            json["values"] = partingToJson(*difference, verdict, parting, limit);
            text += describeParting(*difference->first, verdict, parting);
        }
        console.result(std::move(json), text);
        console.setLimitMet(!m_requiresSame || difference->differs() == false);
        return {};
    }

private:
    [[nodiscard]] bool runs() const {
        return m_runs || m_limit || m_source.isGiven() || m_runtime.device || !m_runtime.library.empty();
    }

    Result<DifferencePtr> findDifference(const Project& project, const ScratchFolder& scratch, Console& console) const {
        if (!m_second.empty()) {
            HS_ASSIGN(const ModelPtr first, loadModel(project.model, console.job()));
            HS_ASSIGN(const ModelPtr second, loadModel(m_second, console.job()));
            for (const ModelPtr& model : {first, second})
                if (const Result<> sound = requireSound(*model); !sound)
                    console.warn({{sound.error().message}});
            return compareModels(first, second, console.job());
        }
        HS_ASSIGN(const ConversionPtr conversion,
                  m_first.load(runs() ? PlanFlags::Weights::Scan : PlanFlags::Weights::Leave, console));
        if (!runs())
            return comparePlanned(*conversion, console.job());
        HS_ASSIGN(const ModelPtr exported,
                  exportForTrial(conversion->plan, *conversion->result->ranges, scratch, console.job()));
        return compareModels(conversion->source->model, exported, console.job());
    }

    Result<Verdict> runBoth(const Difference& difference, const Project& project, Console& console) const {
        HS_ASSIGN(const AlignedModels aligned, alignModels(difference, console.job()));
        HS_ASSIGN(const SampleSource samples, m_source.load(difference.first, project.inputs, console));
        const std::size_t paired = aligned.first->graphs[mainGraph].outputs.size();
        if (const std::size_t lone = difference.first->graphs[mainGraph].outputs.size() +
                                     difference.second->graphs[mainGraph].outputs.size() - (2 * paired);
            lone > 0)
            console.warn({{formatted("the values of {} were not compared, since the other model has none like them",
                                     countOf(lone, "output"))}});
        const Target& target = plannedTargetOf(*difference.second);
        // Where values part shows only in the run with probes.
        const Verifier::Terms terms{.target = target, .isHopeless = [](const Verdict&) { return true; }};
        Verdict verdict;
        Devices devices(m_runtime);
        HS_TRY(runOnDevice(
            devices, Demand::toJudge(*aligned.first, target), console, [&](const Engine& engine) -> Result<> {
                HS_ASSIGN(const Verifier verifier, Verifier::create(aligned.first, samples, engine, console.job()));
                HS_ASSIGN(verdict, verifier.judge(*aligned.second, terms, console.job()));
                console.warn(cautionsOn(verdict, engine, target));
                return {};
            }));
        for (std::string* id : {&verdict.firstNonFiniteId, &verdict.firstZeroed})
            if (!id->empty())
                *id = difference.second->nodes[aligned.second->nodeById.at(*id)].id;
        verdict.firstNonFinite = verdict.firstNonFiniteId;
        return verdict;
    }

    PlanFlags m_first;
    std::filesystem::path m_second;
    bool m_requiresSame = false;
    bool m_runs = false;
    std::optional<double> m_limit;
    SourceFlags m_source;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeCompareCommand() {
    return std::make_unique<CompareCommand>();
}

} // namespace halfscope::cli
