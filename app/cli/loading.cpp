#include "app/cli/loading.h"

#include "core/base/file.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/placement/placement.h"
#include "core/precision/block_list_file.h"
#include "core/reader/load_model.h"
#include "core/reader/model_file.h"
#include "core/writer/export_model.h"

namespace halfscope::cli {

namespace {

/// A file may serve many models, but a flag that names nothing is a slip.
Result<> requireMatches(const PinList& flags, std::initializer_list<const Subject*> subjects) {
    for (const Pin& pin : flags.rules) {
        bool matches = false;
        for (const Subject* subject : subjects) {
            HS_ASSIGN(const ResolvedPins resolved, resolvePins(*subject->model, subject->scopes, {{pin}}));
            matches = matches || resolved.idleRules.empty();
        }
        if (!matches)
            return fail("the pin for {} matches no node", describe(pin));
    }
    return {};
}

} // namespace

Result<PlanOptions> loadOptions(const Subject& subject, const Arguments& arguments, Console& console) {
    PlanOptions options = arguments.plan;
    for (const std::filesystem::path& path : arguments.blockListFiles | std::views::reverse) {
        HS_ASSIGN(LoadedBlockList loaded, loadBlockList(path, *subject.model, subject.scopes));
        console.warn(loaded.notices);
        options.blockList.merge(loaded.rules);
    }
    if (options.fusion.rules.empty()) // Otherwise a rule may name what a fusion makes.
        HS_TRY(resolveRules(*subject.model, subject.scopes, options.blockList));
    if (options.fusion.rules.empty())
        HS_TRY(requireMatches(options.pins, {&subject}));
    if (!arguments.placementFile.empty()) {
        HS_ASSIGN(const LoadedPins loaded, loadPins(arguments.placementFile, *subject.model, subject.scopes));
        console.warn(loaded.notices);
        options.pins = withPins(loaded.pins, arguments.plan.pins.rules);
    }
    return options;
}

Result<RangeTable> loadRanges(const Model& model, const Arguments& arguments, Console& console) {
    if (!arguments.profile)
        return constantRanges(model);
    HS_ASSIGN(const Profile profile, loadProfile(*arguments.profile));
    HS_ASSIGN(RangeTable ranges, within(arguments.profile->string(), profiledRanges(model, profile)));
    console.warn(ranges.notices);
    return ranges;
}

Result<Planned> loadPlan(const Arguments& arguments, Console& console) {
    HS_ASSIGN(const SubjectPtr subject, loadSubject(arguments.model, console.job()));
    const Model& model = *subject->model;
    HS_TRY(requireSound(model));
    HS_TRY(checkOutput(model, arguments, arguments.output));
    // The export fails on these with the same words, and measures the weights as it writes them.
    const bool exports = arguments.command == Command::Convert;
    const bool isComplete = requireComplete(model).has_value();
    if (isComplete || !exports)
        console.warn(model.notices);
    HS_ASSIGN(RangeTable ranges, loadRanges(model, arguments, console));
    HS_ASSIGN(const PlanOptions options, loadOptions(*subject, arguments, console));
    if (isComplete && !exports)
        HS_TRY(scanWeights(model, ranges, console.job()));
    HS_ASSIGN(Planned planned, planWithFusions(subject, std::move(ranges), options, console.job()));
    if (planned.fusion) {
        HS_TRY(requireMatches(arguments.plan.pins, {subject.get(), planned.plan->subject.get()}));
        console.warn(fusionWarnings(*planned.fusion));
    }
    return planned;
}

Result<SampleSource> loadSamples(const ModelPtr& model, const Arguments& arguments) {
    return arguments.inputs.empty() ? randomSamples(model, arguments.random)
                                    : samplesFromFiles(model, arguments.inputs);
}

Result<> runOnDevice(Devices& devices, const Demand& demand, Console& console, const Devices::Work& work) {
    console.blameCrashesOnRuntime();
    return devices.run(demand, [&](const Engine& engine) {
        if (engine.isAutomatic)
            console.note(formatted("running on {}: {}", engine.deviceName(), engine.reason));
        return work(engine).map([&] { console.warn(engine.cautions()); });
    });
}

Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job) {
    // Otherwise the disk would hold two for a while.
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path(), ignored))
        std::filesystem::remove(entry.path(), ignored);
    HS_TRY(exportModel(plan, ranges, folder / "trial.onnx", job));
    return loadModel(folder / "trial.onnx", job);
}

Result<> checkOutput(const Model& model, const Arguments& arguments, const std::filesystem::path& output) {
    if (output.empty())
        return {};
    HS_TRY(model.file->refuseAsOutput(output));
    std::vector<std::filesystem::path> read = arguments.inputs;
    read.push_back(arguments.profile.value_or(""));
    read.push_back(arguments.place.measured);
    // A list may be read, changed and saved under its own name.
    const bool writesList = arguments.command == Command::Tune ||
                            (arguments.command == Command::Script &&
                             (arguments.format == ScriptFormat::OwnList || arguments.format == ScriptFormat::Text));
    if (!writesList)
        read.insert(read.end(), arguments.blockListFiles.begin(), arguments.blockListFiles.end());
    if (output != arguments.place.savedPins && output != arguments.place.savedPlacement)
        read.push_back(arguments.placementFile);
    if (output != arguments.place.savedDevices)
        read.push_back(arguments.place.devices);
    if (std::ranges::any_of(read, [&](const auto& path) { return isSameFile(path, output); }))
        return fail("{} is an input of this command, so it is not overwritten; choose another name", output.string());
    HS_TRY(StagedFile::create(output));
    return {};
}

} // namespace halfscope::cli
