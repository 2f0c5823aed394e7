#pragma once

#include "app/cli/console.h"
#include "app/cli/flags.h"
#include "app/cli/outputs.h"
#include "core/pipeline/member_plans.h"
#include "core/pipeline/pipeline.h"

namespace halfscope::cli {

/// A model, or a project, and the flags that say what to make of it. Flags beat files, and those beat the project.
class PlanFlags {
public:
    enum class Weights : std::uint8_t {
        Scan,
        Leave,
        LeaveToExport, ///< It measures them as it writes them, and fails with the same words if some are missing.
    };

    /// A list or pins may be read, changed, and saved under their own name.
    enum class Replaces : std::uint8_t { Nothing, List, Pins };

    void addModel(Flags& flags, const std::string& name = "MODEL");
    void addModelOrFolder(Flags& flags, const std::string& name = "MODEL");
    void addProfile(Flags& flags);
    void addFusionFlags(Flags& flags, const std::string& usualRules);
    /// The profile, the fusions, and all that is about precisions and pins.
    void addAll(Flags& flags, const std::string& usualRules = "none");
    /// A folder with a project for some of a pipeline's models, which they start from.
    void addProjects(Flags& flags);
    /// Unless a flag or the project's user has chosen otherwise, the model gets the usual fusions and is rescaled.
    void rewriteByDefault() { m_rewritesByDefault = true; }

    [[nodiscard]] Result<> checkUsage() const;

    [[nodiscard]] const std::filesystem::path& model() const { return m_model; }
    [[nodiscard]] bool isFolder() const;
    [[nodiscard]] bool hasProfile() const { return !m_profile.empty(); }
    /// Whether the target and the fusions are left to the command.
    [[nodiscard]] bool leavesFusionsOpen() const { return !m_target && !m_namesFusions; }
    /// Whether anything was said about a conversion. The release, WebGPU and pins alone only say where a model runs.
    [[nodiscard]] bool asksForConversion() const;
    [[nodiscard]] const std::optional<std::string>& target() const { return m_target; }
    [[nodiscard]] const std::optional<std::string>& release() const { return m_release; }

    /// Fails if `output` is a file that the plan was read from, or cannot be written.
    [[nodiscard]] Result<> checkOutput(const Conversion& conversion, const std::filesystem::path& output,
                                       Replaces replaces = Replaces::Nothing) const;

    /// The project as it was saved, or one that only names the model.
    [[nodiscard]] Result<Project> readProject() const;
    /// Loads the model and the files, and converts.
    [[nodiscard]] Result<ConversionPtr> load(Weights weights, Console& console) const;
    /// The same for each model of a folder. A flag must name something in one of them, and `--profile` is a folder.
    [[nodiscard]] Result<std::vector<ConversionPtr>> loadEach(const Pipeline& pipeline, Weights weights,
                                                              Console& console) const;

private:
    using Edit = std::function<void(Project&)>;

    void addFormatFlags(Flags& flags);
    void addRuleFlags(Flags& flags);
    void addPinFlags(Flags& flags);
    [[nodiscard]] bool isProject() const;
    [[nodiscard]] Result<Project> projectOf(const Member& member) const;
    void applyEdits(Project& project) const;
    /// Completes the project, whose model is the subject's.
    Result<Source> prepare(Project& project, const SubjectPtr& subject, Weights weights, Console& console) const;
    Result<> checkAllApply(std::span<const ConversionPtr> conversions) const;
    Result<> addRules(Project& project, const Subject& subject, Console& console) const;

    std::filesystem::path m_model;
    std::filesystem::path m_profile;
    std::filesystem::path m_projects;
    Paths m_listFiles;
    std::filesystem::path m_pinFile;
    std::optional<std::string> m_target;
    std::optional<std::string> m_release;
    std::optional<float> m_threshold;
    std::set<std::string> m_usualRules;
    BlockList m_rules;
    std::vector<Pin> m_pins;
    std::vector<Edit> m_edits;
    std::vector<EndChoice> m_ends;
    std::optional<bool> m_rescales;
    bool m_namesFusions = false;
    bool m_rewritesByDefault = false;
};

} // namespace halfscope::cli
