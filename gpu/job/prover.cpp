#include "gpu/job/prover.h"

#include "core/base/text.h"
#include "core/convert/payoff.h"
#include "core/model/model_file.h"
#include "core/pipeline/member_plans.h"
#include "core/pipeline/shortfall.h"
#include "core/precision/block_edits.h"
#include "core/ranges/weight_identity.h"
#include "gpu/profiler.h"
#include "gpu/timer.h"

namespace halfscope {
namespace {

constexpr int mostRounds = 3;
constexpr std::size_t hardSamplesEachRound = 3;
/// Tuning aims below the limit, since unseen samples will be a little harder than those that it tunes on.
constexpr double tuningMargin = 0.7;

bool hasBoundedMasks(const Conversion& conversion) {
    const Stage& stage = *conversion.result;
    return std::ranges::any_of(stage.model->nodes, [&](const Node& node) {
        return hasBoundedMask(*stage.model, *stage.ranges, node, *conversion.plan->risks.format);
    });
}

/// The rules name the source's nodes, so that a saved project gives the very plan that is judged.
Result<ConversionPtr> withTunedBlocks(const Conversion& conversion, const Plan& tuned, const JobContext& job) {
    std::vector<NodeId> added;
    for (const NodeId node : tuned.nodes.ids())
        if (tuned.nodes[node].cause == Cause::Rule && tuned.nodes[node].isBlocked() &&
            !conversion.plan->nodes[node].isBlocked())
            added.push_back(node);
    Project project = conversion.project;
    for (const NodeId member : conversion.result->fromSource.membersOf(added))
        if (isBlockable(*conversion.sourcePlan, member))
            project.options.blockList.try_emplace({RuleKind::Node, conversion.source->model->nodes[member].id},
                                                  Choice::Block);
    return convert(conversion.input(), project, &conversion, job);
}

} // namespace

Prover::Prover(SubjectPtr subject, GroupedSamples samples, const Engine& engine, Settings settings, WorkFolder& work,
               Steps steps)
    : m_subject(std::move(subject)), m_samples(std::move(samples)), m_engine(engine), m_settings(std::move(settings)),
      m_work(work), m_steps(std::move(steps)), m_unseen(groupsToHoldOut(m_samples.groupCount())) {}

Result<> Prover::addToProfile(const Profile& profile) {
    if (m_profile)
        return within("cannot use the profile that was given", mergeProfile(*m_profile, profile));
    m_profile = profile;
    return {};
}

Result<> Prover::addGivenProfile(const std::filesystem::path& path, Groups& toProfile) {
    HS_ASSIGN(const Profile given, loadProfile(path));
    if (given.sampleDigests.empty())
        m_steps.warn({formatted("{} does not say which samples it has seen, so none counts as unseen", path.string())});
    for (std::size_t index = 0; index < m_samples.groupOf.size(); ++index)
        if (given.sampleDigests.empty() || given.sampleDigests.contains(m_samples.digests[index]))
            m_unseen.erase(m_samples.groupOf[index]);
    HS_ASSIGN(const bool hasTheseWeights, hasProfiledWeights(*m_subject->model, given, m_steps.job));
    if (hasTheseWeights && given.fingerprint == m_subject->model->fingerprint)
        std::erase_if(toProfile, [&](std::size_t group) {
            return std::ranges::all_of(m_samples.indicesIn({group}), [&](std::size_t index) {
                return given.sampleDigests.contains(m_samples.digests[index]);
            });
        });
    return addToProfile(given);
}

Result<> Prover::profileGroups(const Groups& groups) {
    if (m_samples.samples.isRandom && m_profile && !m_profile->hasRandomInputs)
        return {}; // A profile of real inputs would no longer count as one.
    const Model& model = *m_subject->model;
    const std::vector<std::size_t> indices = m_samples.indicesIn(groups);
    std::string basis = formatted("{} {} {} {}", model.file->path().string(), model.fingerprint, m_engine.deviceName(),
                                  m_samples.samples.isRandom);
    for (const std::size_t index : indices)
        basis += m_samples.digests[index];
    const std::filesystem::path path = m_work.use("profile", basis);
    const std::string what = countOf(indices.size(), "sample");
    if (const Result<Profile> earlier = loadProfile(path);
        earlier && !m_settings.isFresh && hasProfiledWeights(model, *earlier, m_steps.job) == true) {
        m_steps.note(formatted("{}: reusing the profile of {}", m_steps.subject, what));
        return addToProfile(*earlier);
    }
    HS_ASSIGN(const Profiled profiled,
              profileModel(model, subsetOf(m_samples.samples, indices), m_engine, m_steps.start("profiling " + what)));
    if (profiled.interruption)
        return Failure(*profiled.interruption);
    HS_TRY(saveProfile(profiled.profile, path));
    return addToProfile(profiled.profile);
}

Result<ConversionPtr> Prover::convertWithProfile(const Project& project) const {
    HS_ASSIGN(RangeTable ranges, profiledRanges(*m_subject->model, m_profile.value_or(Profile()), m_steps.job));
    return convertMember({m_subject, std::make_shared<RangeTable>(std::move(ranges))}, project, m_steps.job);
}

Result<ConversionPtr> Prover::plan(const Project& project) {
    Groups seen(m_samples.groupOf.begin(), m_samples.groupOf.end());
    std::erase_if(seen, [&](std::size_t group) { return m_unseen.contains(group); });
    if (!project.profile.empty())
        HS_TRY(within("cannot use " + project.profile.string(), addGivenProfile(project.profile, seen)));
    if (!seen.empty())
        HS_TRY(profileGroups(seen));
    Project chosen = project;
    if (m_unseen.empty() || m_samples.samples.isRandom) // Rescaling is kept only with a proof, and there can be none.
        chosen.fusion.rescales = false;
    return convertWithProfile(chosen);
}

void Prover::adopt(const Conversion& conversion, const PlanPtr& untuned, ModelOutcome& outcome) const {
    outcome.delivery = {.kind = Delivery::Kind::Converted,
                        .source = conversion.source->model,
                        .plan = conversion.plan,
                        .ranges = conversion.result->ranges,
                        .rescalings = conversion.result->rescalings};
    outcome.untuned = untuned;
    outcome.project = conversion.project;
    outcome.profile = m_profile.value_or(Profile());
}

Result<> Prover::judge(const Verifier& verifier, const ScratchFolder& folder, ModelOutcome& outcome) {
    const Plan& plan = *outcome.delivery.plan;
    const JobContext job = m_steps.start("converting, and judging " + countOf(m_samples.samples.count, "sample"));
    HS_ASSIGN(m_converted, exportForTrial(outcome.delivery.plan, *outcome.delivery.ranges, folder, job));
    Result<Verdict> verdict =
        verifier.judge(*m_converted, {.target = *plan.target, .measures = m_settings.measures}, job);
    outcome.verdict.reset();
    if (!verdict && (verdict.error().isCancellation() || isOutOfMemory(verdict.error())))
        return Failure(verdict.error());
    if (!verdict) {
        m_fault = "the converted model does not run: " + verdict.error().message;
        return {};
    }
    if (verdict->excess() > 1)
        HS_TRY(verifier.addNoiseFloors(*verdict, *m_converted, m_settings.measures,
                                       m_steps.start("it misses the limit; measuring the noise floor")));
    outcome.verdict = std::move(*verdict);
    m_fault = whyItCannotLoad(plan);
    return {};
}

Result<bool> Prover::improve(const Project& project, ModelOutcome& outcome) {
    const Verdict missed = outcome.verdict.value_or(Verdict());
    // One group stays unseen, unless nothing else has missed.
    Groups learned;
    std::size_t taken = 0;
    for (const std::size_t sample : missedSamples(missed)) {
        const std::size_t group = m_samples.groupOf[sample];
        if (m_unseen.contains(group) && m_unseen.size() == 1 && taken > 0)
            continue;
        if (m_unseen.erase(group) > 0)
            learned.insert(group);
        if (std::ranges::count(m_hardSamples, sample) == 0)
            m_hardSamples.push_back(sample);
        if (++taken == hardSamplesEachRound)
            break;
    }
    if (!learned.empty())
        HS_TRY(profileGroups(learned));
    HS_ASSIGN(const ConversionPtr conversion, convertWithProfile(project));

    const TuningGoal goal{.maxError = tuningMargin,
                          .mostTrials = m_settings.mostTrials,
                          .errorOf = [&](const Verdict& trial) { return shortfallOf(trial, missed); }};
    HS_ASSIGN(const Tuning tuning,
              tuneOn(m_engine, *conversion, subsetOf(m_samples.samples, m_hardSamples), goal, m_settings.measures,
                     m_steps.start("tuning on " + countOf(m_hardSamples.size(), "sample"))));
    HS_TRY(m_steps.job.checkpoint());
    outcome.trials += tuning.tuned.trials.size();
    if (tuning.tuned.best.error > 1)
        return false;
    HS_ASSIGN(const ConversionPtr tuned, withTunedBlocks(*conversion, *tuning.tuned.plan, m_steps.job));
    adopt(*tuned, conversion->plan, outcome);
    return true;
}

bool Prover::isWorthMending(const ModelOutcome& outcome) const {
    if (!m_fault.empty() || !outcome.verdict)
        return false;
    const Verdict& verdict = *outcome.verdict;
    // An overflow that the outputs happen to hide is mended too, if the profile has yet to see it.
    return shortfallOf(verdict, verdict) > 1 ||
           (!verdict.firstNonFinite.empty() && m_unseen.contains(m_samples.groupOf[verdict.sampleOfNonFinite]));
}

void Prover::conclude(const Conversion& start, ModelOutcome& outcome) const {
    if (!m_fault.empty() || !outcome.verdict) {
        outcome.proof = Proof::Failed;
        outcome.reason = m_fault;
        return;
    }
    std::vector<std::size_t> unseen = m_samples.indicesIn(m_unseen);
    for (const Verdict::Output& output : outcome.verdict->outputs)
        std::erase_if(unseen,
                      [&](std::size_t sample) { return std::ranges::binary_search(output.blankSamples, sample); });
    outcome.unseenSamples = unseen.size();
    outcome.unseenGroups = m_unseen.size();
    const Ruling ruling =
        weigh(*outcome.verdict,
              {.groups = m_samples.groupCount(),
               .unseenSamples = unseen.size(),
               .untriedNode = findUntriedNode(*start.sourcePlan, m_profile.value_or(Profile()), *outcome.verdict)});
    outcome.proof = ruling.proof;
    outcome.reason = ruling.reason;
    m_steps.warn(cautionsOn(*outcome.verdict, m_engine, *outcome.delivery.plan->target));
}

Result<> Prover::measureSpeedUp(ModelOutcome& outcome) const {
    const SampleSource last = subsetOf(m_samples.samples, {m_samples.samples.count - 1});
    const JobContext job = m_steps.start("timing");
    // The original may not fit the device when it is optimized, and that says nothing against the conversion.
    const Result<Timing> before = timeModel(*m_subject->model, last, m_engine, {}, job);
    const Result<Timing> after = timeModel(*m_converted, fittedTo(*m_converted, last), m_engine, {}, job);
    HS_TRY(job.checkpoint());
    if (before && after)
        outcome.speedUp = before->medianSeconds / after->medianSeconds;
    else
        m_steps.warn({"the speed was not measured: " + (before ? after : before).error().message});
    return {};
}

Result<> Prover::judgeAndMend(const Conversion& start, const Verifier& verifier, const ScratchFolder& folder,
                              ModelOutcome& outcome) {
    adopt(start, start.plan, outcome);
    HS_TRY(judge(verifier, folder, outcome));
    Project project = start.project;
    if (isWorthMending(outcome) && hasBoundedMasks(start)) {
        const double firstShortfall = shortfallOf(*outcome.verdict, *outcome.verdict);
        m_steps.note(m_steps.subject +
                     ": wholly masked rows may be the cause, so it is tried with the masks as they are");
        project.fusion.rules.erase("masks");
        HS_ASSIGN(const ConversionPtr unbounded, convertWithProfile(project));
        adopt(*unbounded, unbounded->plan, outcome);
        HS_TRY(judge(verifier, folder, outcome));
        if (isWorthMending(outcome) && shortfallOf(*outcome.verdict, *outcome.verdict) > firstShortfall / 2)
            project = start.project; // They were not.
    }
    for (int round = 0; round < mostRounds && isWorthMending(outcome); ++round) {
        HS_ASSIGN(const bool hasAnother, improve(project, outcome));
        if (!hasAnother)
            break;
        HS_TRY(judge(verifier, folder, outcome));
    }
    conclude(start, outcome);
    return {};
}

Result<ModelOutcome> Prover::prove(const ConversionPtr& start) {
    ModelOutcome outcome;
    HS_ASSIGN(const ScratchPtr folder, ScratchFolder::create());
    HS_ASSIGN(const Verifier verifier,
              Verifier::create(m_subject->model, m_samples.samples, m_engine, m_steps.start("running the original")));
    HS_TRY(judgeAndMend(*start, verifier, *folder, outcome));
    if (outcome.proof != Proof::Proven && !outcome.delivery.rescalings.empty()) {
        m_steps.note(m_steps.subject + ": it is not proven when rescaled, so it is converted without that");
        Project unscaled = start->project;
        unscaled.fusion.rescales = false;
        HS_ASSIGN(const ConversionPtr plain, convertWithProfile(unscaled));
        HS_TRY(judgeAndMend(*plain, verifier, *folder, outcome));
    }
    const Plan& plan = *outcome.delivery.plan;
    HS_ASSIGN(const WorkPtr work, countWork(plan.model(), *outcome.delivery.ranges, {}));
    outcome.fullShare = fullShareOf(plan, *work);
    if (m_engine.kind != EngineKind::Cpu && outcome.proof != Proof::Failed)
        HS_TRY(measureSpeedUp(outcome));
    if (!outcome.speedUp && outcome.proof != Proof::Failed)
        for (const std::string& warning : speedWarnings(plan, *outcome.delivery.ranges))
            m_steps.warn({formatted("{}: {}", m_steps.subject, warning)});
    m_converted.reset();
    return outcome;
}

} // namespace halfscope
