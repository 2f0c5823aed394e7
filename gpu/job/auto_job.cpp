#include "gpu/job/auto_job.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/pipeline/member_plans.h"
#include "core/pipeline/saved_plans.h"
#include "core/pipeline/staged_folder.h"
#include "core/rewrite/fusion/registry.h"

namespace halfscope {
namespace {

/// Returns whether that changes anything.
bool leaveOutCudaFusions(Project& project) {
    if (project.options.target != keyOf(EngineKind::Cuda))
        return false;
    const Target& cpu = Target::named(keyOf(EngineKind::Cpu), project.options.release);
    project.fusion.packsForCuda = false;
    std::size_t dropped = 0;
    for (const FusionRule& rule : fusionRules())
        if (rule.isListed() && !rule.serves(cpu))
            dropped += project.fusion.rules.erase(std::string(rule.name));
    return dropped > 0;
}

class AutoJob {
public:
    AutoJob(const AutoRequest& request, WorkFolder work, Steps steps)
        : m_request(request), m_work(std::move(work)), m_steps(std::move(steps)), m_models(sourcesOf(request.starts)) {}

    Result<Outcome> run(const OnDevice& onDevice) {
        HS_ASSIGN(m_samples, gatherSamples(m_request.pipeline, m_models, m_request.samples, m_work, m_steps));
        const ModelPtr largest =
            std::ranges::max(m_models, {}, [](const ModelPtr& model) { return model->file->store().totalBytes(); });
        HS_TRY(onDevice(Demand::toJudge(*largest, *m_request.starts.front()->plan->target),
                        [&](const Engine& engine) { return proveAll(engine); }));
        for (std::size_t index = 0; index < m_models.size(); ++index)
            m_outcome.models[index].name = m_request.pipeline.members[index].name;
        m_work.removeUnused();
        if (!m_request.projectFolder.empty())
            HS_TRY(saveJudgedPlans(m_outcome, m_request.projectFolder));
        if (!m_request.output.empty() && (m_outcome.proof() != Proof::Failed || m_request.writesIfFailed))
            HS_TRY(write());
        return m_outcome;
    }

private:
    Result<> proveAll(const Engine& engine) {
        m_outcome = {.source = m_request.pipeline.root,
                     .output = m_request.output,
                     .models = std::vector<ModelOutcome>(m_models.size())};
        std::vector<bool> wasCalled;
        wasCalled.reserve(m_samples.size());
        for (const GroupedSamples& samples : m_samples)
            wasCalled.push_back(samples.groupCount() > 0);
        const auto called = std::ranges::count(wasCalled, true);
        std::map<std::size_t, Prover> provers;
        std::vector<ConversionPtr> planned;
        std::vector<ModelPtr> copies;
        bool lacksFusions = false;
        for (std::size_t index = 0; index < m_models.size(); ++index) {
            if (!wasCalled[index]) {
                m_outcome.models[index] = passOver(m_request.pipeline, m_models, wasCalled, index);
                if (m_outcome.models[index].delivery.kind == Delivery::Kind::Copied)
                    copies.push_back(m_models[index]);
                continue;
            }
            const Conversion& start = *m_request.starts[index];
            const std::string& name = m_request.pipeline.members[index].name;
            Project project = start.project;
            project.inputs = m_request.samples.inputs;
            project.errorLimit = m_request.errorLimit;
            if (m_request.fitsFusionsToDevice && !project.isFusionChosen && !project.predatesCheck &&
                engine.kind != EngineKind::Cuda)
                lacksFusions |= leaveOutCudaFusions(project);
            const Steps steps = m_steps.about(name, provers.size(), static_cast<std::size_t>(called));
            Prover& prover = provers
                                 .try_emplace(index, start.sourcePlan->subject, m_samples[index], engine,
                                              m_request.proving, m_work, steps)
                                 .first->second;
            HS_ASSIGN(planned.emplace_back(), within(printable(name), prover.plan(project)));
        }

        HS_ASSIGN(planned, agreeOnEnds(planned, copies, m_steps.job));
        for (auto start = planned.begin(); auto& [index, prover] : provers) {
            m_steps.warn(rewriteWarnings(**start));
            HS_ASSIGN(m_outcome.models[index],
                      within(printable(m_request.pipeline.members[index].name), prover.prove(*start++)));
        }
        addRemarks(*planned.front()->plan, engine, lacksFusions);
        return {};
    }

    void addRemarks(const Plan& plan, const Engine& engine, bool lacksFusions) {
        std::vector<std::string>& remarks = m_outcome.remarks;
        remarks.push_back(describeRelease(plan) + ".");
        if (lacksFusions)
            remarks.emplace_back("The fusions that only CUDA runs are left out, since it was not here to try them. "
                                 "--target cuda adds them.");
        if (engine.kind == EngineKind::Cpu)
            remarks.emplace_back("No GPU ran it, so the speed-up was not measured.");
        const auto wasNotOptimized = [](const ModelOutcome& model) {
            return model.verdict && !model.verdict->optimizedError;
        };
        if (std::ranges::any_of(m_outcome.models, wasNotOptimized))
            remarks.emplace_back("Not all ran with the runtime's default optimizations too: the CPU cannot do that "
                                 "with bfloat16, or with more than 1 GB of weights.");
    }

    Result<> write() {
        std::vector<Delivery> deliveries;
        std::ranges::transform(m_outcome.models, std::back_inserter(deliveries), &ModelOutcome::delivery);
        HS_ASSIGN(const WrittenPipeline written, writePipeline(m_request.pipeline, deliveries, m_request.output,
                                                               m_steps.start("writing " + m_request.output.string())));
        m_outcome.files = written.files;
        for (std::size_t index = 0; index < deliveries.size(); ++index) {
            if (const std::optional<Exported>& exported = written.exports[index]) {
                m_outcome.models[index].files = exported->files;
                m_steps.warn(exported->warnings);
            }
        }
        return {};
    }

    const AutoRequest& m_request;
    WorkFolder m_work;
    Steps m_steps;
    std::vector<ModelPtr> m_models;
    std::vector<GroupedSamples> m_samples;
    Outcome m_outcome;
};

} // namespace

Result<Outcome> runAutoJob(const AutoRequest& request, const OnDevice& onDevice, const Steps& steps) {
    if (!request.output.empty())
        HS_TRY(checkPipelineOutput(request.pipeline, request.output));
    for (const std::filesystem::path& folder : {request.pipeline.root, request.output})
        if (!request.workBase.empty() && !folder.empty() && isWithin(resolved(request.workBase), resolved(folder)))
            return fail("the work folder cannot lie inside {}, since its samples would become part of the result",
                        folder.string());
    HS_ASSIGN(WorkFolder work, WorkFolder::open(request.pipeline.root, request.workBase));
    return AutoJob(request, std::move(work), steps).run(onDevice);
}

} // namespace halfscope
