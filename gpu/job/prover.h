#pragma once

#include "core/inputs/sample_groups.h"
#include "core/pipeline/outcome.h"
#include "gpu/job/steps.h"
#include "gpu/job/trials.h"
#include "gpu/job/work_folder.h"

namespace halfscope {

/// Takes one model from its samples to a verdict. It holds some samples out of the profile, and calls a conversion
/// proven only if it meets the limits on all samples while some of them are still unseen.
class Prover {
public:
    struct Settings {
        MeasureRules measures;
        std::size_t mostTrials = 12; ///< For each round of tuning.
        bool isFresh = false;        ///< Whether to measure again what an earlier run has left.
    };

    Prover(SubjectPtr subject, GroupedSamples samples, const Engine& engine, Settings settings, WorkFolder& work,
           Steps steps);

    /// Profiles the samples that are not held out, and plans with that and with the project's own profile.
    Result<ConversionPtr> plan(const Project& project);
    /// `start` is what plan() returned, or a variant of it.
    Result<ModelOutcome> prove(const ConversionPtr& start);

private:
    /// Takes the groups that it has seen out of `toProfile`.
    Result<> addGivenProfile(const std::filesystem::path& path, Groups& toProfile);
    Result<> addToProfile(const Profile& profile);
    Result<> profileGroups(const Groups& groups);
    Result<ConversionPtr> convertWithProfile(const Project& project) const;
    void adopt(const Conversion& conversion, const PlanPtr& untuned, ModelOutcome& outcome) const;
    Result<> judge(const Verifier& verifier, const ScratchFolder& folder, ModelOutcome& outcome);
    Result<> judgeAndMend(const Conversion& start, const Verifier& verifier, const ScratchFolder& folder,
                          ModelOutcome& outcome);
    /// Returns whether it has another plan to judge.
    Result<bool> improve(const Project& project, ModelOutcome& outcome);
    [[nodiscard]] bool isWorthMending(const ModelOutcome& outcome) const;
    void conclude(const Conversion& start, ModelOutcome& outcome) const;
    Result<> measureSpeedUp(ModelOutcome& outcome) const;

    SubjectPtr m_subject;
    GroupedSamples m_samples;
    const Engine& m_engine;
    Settings m_settings;
    WorkFolder& m_work;
    Steps m_steps;

    std::optional<Profile> m_profile;
    Groups m_unseen;
    std::vector<std::size_t> m_hardSamples; ///< Those that tuning runs on.
    ModelPtr m_converted;                   ///< The last trial export.
    std::string m_fault;                    ///< Why that does not load or run. Empty if it does.
};

} // namespace halfscope
