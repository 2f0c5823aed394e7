#include "app/cli/plan_flags.h"

#include "core/base/text.h"
#include "core/export/export_model.h"
#include "core/interchange/block_list_file.h"
#include "core/interchange/placement_file.h"
#include "core/load/load_model.h"
#include "core/pipeline/saved_plans.h"

namespace halfscope::cli {
namespace {

struct RuleFlag {
    RuleKind kind;
    const char* placeholder;
    const char* what;
};

constexpr std::array<RuleFlag, 4> ruleFlags{{{RuleKind::Node, "NAME", "a node, by id or name"},
                                             {RuleKind::Scope, "PATH", "a scope, such as mid_block/attentions.0"},
                                             {RuleKind::Pattern, "RE", "the nodes whose names hold a match"},
                                             {RuleKind::Op, "TYPE", "an op type"}}};

std::vector<std::string> copiesOf(std::span<const std::string_view> names) {
    return {names.begin(), names.end()};
}

} // namespace

void PlanFlags::addModel(Flags& flags, const std::string& name) {
    flags.addFile(name, m_model, "An .onnx file, or a .halfscope project").required();
}

void PlanFlags::addModelOrFolder(Flags& flags, const std::string& name) {
    flags.addFile(name, m_model, "An .onnx file, a pipeline's folder, or a .halfscope project").required();
}

void PlanFlags::addProfile(Flags& flags) {
    flags.addFile("--profile", m_profile, "Ranges from the profile command");
}

void PlanFlags::addProjects(Flags& flags) {
    flags.addFile("--projects", m_projects, "For a pipeline, a folder of projects that its models start from");
}

void PlanFlags::addFusionFlags(Flags& flags, const std::string& usualRules) {
    m_usualRules = chooseFusionRules(usualRules).value();
    const auto takeRules = [this](const std::string& list) -> Result<> {
        HS_ASSIGN(const std::set<std::string> rules, chooseFusionRules(list));
        m_edits.emplace_back([rules](Project& project) { project.fusion.rules = rules; });
        m_namesFusions = true;
        return {};
    };
    const auto takeSkipped = [this](const std::string& id) -> Result<> {
        m_edits.emplace_back([id](Project& project) { project.fusion.skipped.insert(id); });
        return {};
    };
    const auto takeOnly = [this](const std::string& id) -> Result<> {
        m_edits.emplace_back([id](Project& project) { project.fusion.onlyMatch = id; });
        return {};
    };
    const auto takeDequantized = [this](const std::string& type) -> Result<> {
        if (type != "int8" && type != "uint8")
            return fail("expected int8 or uint8, found '{}'", type);
        m_edits.emplace_back([type](Project& project) { project.fusion.dequantized.insert(elementTypeNamed(type)); });
        return {};
    };
    const auto raiseOpset = [this] {
        m_edits.emplace_back([](Project& project) { project.fusion.raisesOpset = true; });
    };
    flags.addOneOf("--release", copiesOf(Release::names), storeIn(m_release), "The ONNX Runtime whose kernels count");
    flags.addOneOf("--target", copiesOf(Target::keys()), storeIn(m_target), "What the export is for");
    flags.addText("--fuse", "RULES", takeRules, "none, all, or names of rules between commas; -NAME leaves one out")
        .usually(usualRules);
    flags.addSwitch("--raise-opset", raiseOpset, "Let the onnx target use operators of later opsets");
    flags.addRepeatable("--skip-match", "ID", takeSkipped, "Leave this match as it is");
    flags.addText("--only-match", "ID", takeOnly, "Apply only this match, and the clean-up");
    flags.addRepeatable("--dequantize", "TYPE", takeDequantized,
                        "Also fold DequantizeLinear of int8 or uint8 constants");
}

void PlanFlags::addFormatFlags(Flags& flags) {
    const auto takeFormat = [this](Format format) {
        m_edits.emplace_back([format](Project& project) { project.options.setFormat(format); });
    };
    const auto takeInterface = [this](bool converts) {
        m_edits.emplace_back([converts](Project& project) { project.options.convertsInterface = converts; });
    };
    const auto takeThreshold = [this](double threshold) -> Result<> {
        m_threshold = static_cast<float>(threshold);
        return {};
    };
    const auto ignoreKernels = [this] {
        m_edits.emplace_back([](Project& project) { project.options.keepsKernels = false; });
    };
    flags.addChoice<Format>("--to", {{"fp16", Format::Fp16}, {"bf16", Format::Bf16}, {"fp32", Format::Fp32}},
                            takeFormat, "The precision to convert to; fp32 narrows nothing");
    flags.addChoice<bool>("--io", {{"keep", false}, {"convert", true}}, takeInterface,
                          "Whether inputs and outputs keep their types");
    for (const bool converts : {true, false}) {
        const auto take = [this, converts](const std::string& pattern) -> Result<> {
            m_ends.push_back({pattern, converts});
            return {};
        };
        flags.addRepeatable(converts ? "--convert-io" : "--keep-io", "NAME", take,
                            formatted("{} this input or output, or of those that match it as a pattern",
                                      converts ? "Convert the type of" : "Keep the type of"));
    }
    flags.addNumber("--threshold", takeThreshold, "Magnitudes past this put a node at risk").usually("50000 for fp16");
    flags.addSwitch("--ignore-kernels", ignoreKernels, "Narrow a node even if the GPU then has no kernel for it");
}

void PlanFlags::addRuleFlags(Flags& flags) {
    for (const Choice choice : {Choice::Block, Choice::Allow}) {
        for (const RuleFlag& flag : ruleFlags) {
            const auto take = [this, choice, kind = flag.kind](const std::string& name) -> Result<> {
                if (m_rules.try_emplace({kind, name}, choice).first->second != choice)
                    return fail("the {} '{}' is both blocked and allowed", nounOf(kind), name);
                return {};
            };
            const char* effect = choice == Choice::Block ? "Keep in float32" : "Convert in spite of risks";
            flags.addRepeatable(flagOf(flag.kind, choice), flag.placeholder, take,
                                formatted("{}: {}", effect, flag.what));
        }
    }
    flags.addFiles("--block-list", m_listFiles, "A saved list, a converter's script, or node names as text");
}

void PlanFlags::addPinFlags(Flags& flags) {
    flags.addFile("--placement", m_pinFile, "Pins, in our format or onnx-mlir's");
    for (const Device device : {Device::Cpu, Device::Gpu}) {
        for (const RuleFlag& flag : ruleFlags) {
            const auto take = [this, device, kind = flag.kind](const std::string& name) -> Result<> {
                m_pins.push_back(pinFor({kind, name}, device));
                return {};
            };
            const bool isCpu = device == Device::Cpu;
            flags.addRepeatable(formatted("--{}-{}", isCpu ? "cpu" : "cuda", flagSuffixOf(flag.kind)), flag.placeholder,
                                take, formatted("Pin to the {}: {}", isCpu ? "CPU" : "GPU", flag.what));
        }
    }
}

void PlanFlags::addAll(Flags& flags, const std::string& usualRules) {
    flags.startGroup("Conversion");
    addProfile(flags);
    addFormatFlags(flags);
    addFusionFlags(flags, usualRules);
    for (const bool rescales : {true, false}) {
        const auto take = [this, rescales] { m_rescales = rescales; };
        flags.addSwitch(rescales ? "--rescale" : "--no-rescale", take,
                        rescales ? "Scale weights by powers of two, so that large tensors fit" : "Do not do that");
    }
    flags.startGroup("Block list");
    addRuleFlags(flags);
    flags.startGroup("Placement");
    addPinFlags(flags);
}

bool PlanFlags::isFolder() const {
    std::error_code ignored;
    return std::filesystem::is_directory(m_model, ignored);
}

bool PlanFlags::isProject() const {
    return lowerCase(m_model.extension().string()) == Project::extension;
}

bool PlanFlags::asksForConversion() const {
    return isProject() || !m_edits.empty() || !m_ends.empty() || m_rescales || m_rewritesByDefault ||
           !m_profile.empty() || m_threshold || !m_rules.empty() || !m_listFiles.empty() ||
           (m_target && m_target != "webgpu");
}

void PlanFlags::applyEdits(Project& project) const {
    if (m_rewritesByDefault && project.predatesCheck)
        project.fusion.rescales = true;
    if (m_rewritesByDefault && !project.isFusionChosen) {
        project.fusion.rules = m_usualRules;
        project.fusion.packsForCuda = true;
        project.fusion.rescales = true;
    } else if (!m_rewritesByDefault && project.fusion.rules.empty()) {
        project.fusion.rules = m_usualRules;
    }
    project.isFusionChosen = project.isFusionChosen || m_namesFusions;
    for (const Edit& edit : m_edits)
        edit(project);
    project.fusion.rescales = m_rescales.value_or(project.fusion.rescales);
    PlanOptions& options = project.options;
    options.threshold = m_threshold.value_or(options.threshold);
    options.target = m_target.value_or(options.target);
    options.release = m_release.value_or(options.release);
}

Result<> PlanFlags::checkUsage() const {
    if (!m_projects.empty() && !isFolder())
        return fail("--projects is for a pipeline's folder; for one model, name its project in its place");
    if (isProject()) // Its format is not known yet.
        return {};
    Project project;
    applyEdits(project);
    return checkThreshold(project.options.threshold, project.options.format);
}

Result<> PlanFlags::checkOutput(const Conversion& conversion, const std::filesystem::path& output,
                                Replaces replaces) const {
    Paths read{m_model, conversion.project.profile};
    if (replaces != Replaces::List)
        read.insert(read.end(), m_listFiles.begin(), m_listFiles.end());
    if (replaces != Replaces::Pins)
        read.push_back(m_pinFile);
    return cli::checkOutput(*conversion.source->model, read, output);
}

Result<> PlanFlags::addRules(Project& project, const Subject& subject, Console& console) const {
    BlockList rules = m_rules;
    for (const std::filesystem::path& path : m_listFiles | std::views::reverse) {
        HS_ASSIGN(LoadedBlockList loaded, loadBlockList(path, *subject.model, subject.scopes));
        console.warn(loaded.notices);
        rules.merge(loaded.rules);
    }
    rules.merge(project.options.blockList);
    project.options.blockList = std::move(rules);

    PinList& pins = project.options.pins;
    if (!m_pinFile.empty()) {
        HS_ASSIGN(const LoadedPins loaded, loadPins(m_pinFile, *subject.model, subject.scopes));
        console.warn(loaded.notices);
        pins = withPins({pins.rules, loaded.pins.otherSettings}, loaded.pins.rules);
    }
    pins = withPins(std::move(pins), m_pins);
    return {};
}

Result<Source> PlanFlags::prepare(Project& project, const SubjectPtr& subject, Weights weights,
                                  Console& console) const {
    const Model& model = *subject->model;
    HS_TRY(requireSound(model));
    const bool isComplete = requireComplete(model).has_value();
    if (isComplete || weights != Weights::LeaveToExport)
        console.warn(model.notices);
    console.warn(fitToModel(project, *subject));
    if (!asksForConversion()) { // An export that is judged as it is says what it was made for.
        project.options.target = plannedTargetOf(model).key;
        project.options.release = plannedTargetOf(model).release.name;
    }
    applyEdits(project);
    for (const EndChoice& choice : m_ends)
        applyEndChoice(choice, model, project.options);
    if (const Target& target = project.options.namedTarget(); m_release && *m_release != target.release.name)
        console.warn({{formatted("{} is known only for ONNX Runtime {}, so --release {} has no effect", target.title,
                                 target.release.name, *m_release)}});

    HS_ASSIGN(RangeTable ranges, loadRanges(model, project.profile, console.job()));
    console.warn(ranges.notices);
    if (m_rescales == true && !hasProfile() && project.profile.empty() && weights == Weights::LeaveToExport)
        console.warn({{"--rescale goes by the ranges in a profile, so it does nothing without --profile"}});
    HS_TRY(addRules(project, *subject, console));
    if (isComplete && weights == Weights::Scan)
        HS_TRY(scanWeights(model, ranges, console.job()));
    return Source{subject, std::make_shared<RangeTable>(std::move(ranges))};
}

/// A file may serve many models, but a flag that names nothing is a slip.
Result<> PlanFlags::checkAllApply(std::span<const ConversionPtr> conversions) const {
    for (const Pin& pin : m_pins)
        if (std::ranges::all_of(conversions, [&](const ConversionPtr& each) { return each->isIdle(pin); }))
            return fail("the pin for {} matches no node", describe(pin));
    // Each of the rest is tried on the first model by itself, for an error that suggests near names.
    const Plan& first = *conversions.front()->sourcePlan;
    PlanOptions idle;
    for (const auto& rule : m_rules) {
        const auto hasIt = [&](const ConversionPtr& each) {
            return each->project.options.blockList.contains(rule.first);
        };
        if (std::ranges::none_of(conversions, hasIt))
            idle.blockList.insert(rule);
    }
    for (const EndChoice& choice : m_ends) {
        PlanOptions unused;
        const auto hasIt = [&](const ConversionPtr& each) {
            return applyEndChoice(choice, *each->source->model, unused);
        };
        if (std::ranges::none_of(conversions, hasIt))
            idle.convertsEnd[choice.pattern] = choice.converts;
    }
    if (idle != PlanOptions())
        HS_TRY(replan(first, *conversions.front()->source->ranges, idle));
    return {};
}

Result<Project> PlanFlags::readProject() const {
    return isProject() ? loadProject(m_model) : Project{.model = m_model};
}

Result<Project> PlanFlags::projectOf(const Member& member) const {
    const std::filesystem::path file = projectPathOf(m_projects, member.name);
    if (std::error_code ignored; m_projects.empty() || !std::filesystem::exists(file, ignored))
        return Project{.model = member.path};
    HS_ASSIGN(Project project, loadProject(file));
    project.model = member.path;
    return project;
}

Result<ConversionPtr> PlanFlags::load(Weights weights, Console& console) const {
    HS_ASSIGN(Project project, readProject());
    HS_ASSIGN(const SubjectPtr subject, loadSubject(project.model, console.job()));
    if (hasProfile())
        project.profile = m_profile;
    HS_ASSIGN(const Source source, prepare(project, subject, weights, console));
    HS_ASSIGN(ConversionPtr conversion, convert(source, project, nullptr, console.job()));
    HS_TRY(checkAllApply({&conversion, 1}));
    console.warn(rewriteWarnings(*conversion));
    return conversion;
}

Result<std::vector<ConversionPtr>> PlanFlags::loadEach(const Pipeline& pipeline, Weights weights,
                                                       Console& console) const {
    const auto hasProject = [&](const Member& member) {
        std::error_code ignored;
        return std::filesystem::exists(projectPathOf(m_projects, member.name), ignored);
    };
    if (!m_projects.empty() && std::ranges::none_of(pipeline.members, hasProject))
        return fail("{} holds no project of a model in {}", m_projects.string(), pipeline.root.string());
    std::vector<ConversionPtr> conversions;
    const auto loadMember = [&](const Member& member) -> Result<ConversionPtr> {
        HS_ASSIGN(Project project, projectOf(member));
        HS_ASSIGN(const SubjectPtr subject, loadSubject(member.path, console.job()));
        if (std::error_code ignored; std::filesystem::is_directory(m_profile, ignored)) {
            HS_ASSIGN(project.profile, findProfileFor(*subject->model, m_profile, console.job()));
        } else if (hasProfile() && pipeline.members.size() > 1) {
            return fail("--profile must name the folder that the profile command wrote for this pipeline");
        } else if (hasProfile()) {
            project.profile = m_profile;
        }
        HS_ASSIGN(const Source source, prepare(project, subject, weights, console));
        return convertMember(source, project, console.job());
    };
    for (const Member& member : pipeline.members) {
        HS_ASSIGN(conversions.emplace_back(), within(printable(member.name), loadMember(member)));
    }
    const auto isProfiled = [](const ConversionPtr& each) { return !each->project.profile.empty(); };
    if (hasProfile() && std::ranges::none_of(conversions, isProfiled))
        return fail("{} holds no profile of a model in {}", m_profile.string(), pipeline.root.string());
    HS_TRY(checkAllApply(conversions));
    return conversions;
}

} // namespace halfscope::cli
