#include "app/cli/arguments.h"

#include <CLI/CLI.hpp>

#include "core/base/text.h"
#include "core/fusion/registry.h"
#include "core/precision/plan.h"
#include <array>

namespace halfscope::cli {
namespace {

constexpr const char* conversionGroup = "Conversion";
constexpr const char* rulesGroup = "Block list";
constexpr const char* placementGroup = "Placement";

template <typename T>
CLI::Option* addChoice(CLI::App& command, const std::string& flag, T& target,
                       const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
    std::vector<std::string> names;
    std::ranges::copy(std::views::keys(choices), std::back_inserter(names));
    const auto choose = [&target, choices](const std::string& name) {
        target = std::ranges::find(choices, name, &std::pair<std::string, T>::first)->second;
    };
    return command.add_option_function<std::string>(flag, choose, help)
        ->check(CLI::IsMember(names))
        ->default_str(names.front());
}

/// Takes each value as it is. A list option would split "[a,b]", which is a valid name or pattern.
CLI::Option* addRepeatable(CLI::App& command, const std::string& flag, const std::string& placeholder,
                           const std::function<void(const std::string&)>& take, const std::string& help) {
    return command.add_option_function<std::string>(flag, take, help + " (repeatable)")
        ->trigger_on_parse()
        ->type_name(placeholder);
}

CLI::Option* addPaths(CLI::App& command, const std::string& flag, const std::string& placeholder,
                      std::vector<std::filesystem::path>& paths, const std::string& help) {
    return addRepeatable(
        command, flag, placeholder, [&paths](const std::string& path) { paths.emplace_back(path); }, help);
}

template <typename Path>
CLI::Option* addFile(CLI::App& command, const std::string& flag, Path& path, const std::string& help) {
    return command.add_option(flag, path, help)->type_name("FILE");
}

struct TargetFlag {
    Target target;
    const char* placeholder;
    const char* what;
};

constexpr std::array<TargetFlag, 4> targetFlags{{{Target::Node, "NAME", "a node, by id or name"},
                                                 {Target::Scope, "PATH", "a scope, such as mid_block/attentions.0"},
                                                 {Target::Pattern, "RE", "the nodes whose names hold a match"},
                                                 {Target::Op, "TYPE", "an op type"}}};

void addRuleFlags(CLI::App& command, Arguments& arguments) {
    command.option_defaults()->group(rulesGroup);
    for (const Choice choice : {Choice::Block, Choice::Allow}) {
        for (const TargetFlag& flag : targetFlags) {
            const auto take = [&list = arguments.plan.blockList, choice,
                               target = flag.target](const std::string& name) {
                if (list.try_emplace({target, name}, choice).first->second != choice)
                    throw CLI::ValidationError(
                        formatted("the {} '{}' is both blocked and allowed", nounOf(target), name));
            };
            addRepeatable(command, flagOf(flag.target, choice), flag.placeholder, take,
                          formatted("{}: {}", choice == Choice::Block ? "Keep in float32" : "Convert in spite of risks",
                                    flag.what));
        }
    }
    addPaths(command, "--block-list", "FILE", arguments.blockListFiles,
             "A saved list, a converter's script, or node names as text");
}

void addPinFlags(CLI::App& command, Arguments& arguments) {
    command.option_defaults()->group(placementGroup);
    command.add_option("--release", arguments.plan.release, "The ONNX Runtime whose kernels count")
        ->check(CLI::IsMember(std::vector<std::string>(Release::names.begin(), Release::names.end())))
        ->each([&arguments](const std::string&) { arguments.hasRelease = true; })
        ->capture_default_str();
    addFile(command, "--placement", arguments.placementFile, "Pins, in our format or onnx-mlir's");
    for (const Device device : {Device::Cpu, Device::Cuda}) {
        for (const TargetFlag& flag : targetFlags) {
            const auto take = [&pins = arguments.plan.pins, device, target = flag.target](const std::string& name) {
                pins.rules.push_back(pinFor({target, name}, device));
            };
            addRepeatable(command,
                          formatted("--{}-{}", device == Device::Cpu ? "cpu" : "cuda", flagSuffixOf(flag.target)),
                          flag.placeholder, take,
                          formatted("Pin to {}: {}", device == Device::Cpu ? "the CPU" : "CUDA", flag.what));
        }
    }
}

void addFusionFlags(CLI::App& command, FusionOptions& fusion, const char* usualRules) {
    const auto takeRules = [&fusion](const std::string& list) {
        const Result<std::set<std::string>> rules = chooseFusionRules(list);
        if (!rules)
            throw CLI::ValidationError("--fuse", rules.error().message);
        fusion.rules = *rules;
    };
    command.preparse_callback([takeRules, usualRules](std::size_t) { takeRules(usualRules); });
    command.add_option_function<std::string>("--fuse", takeRules, "none, all, or the names of rules between commas")
        ->default_str(usualRules);
    addChoice<FusionTarget>(command, "--target", fusion.target,
                            {{"cuda", FusionTarget::Cuda}, {"cpu", FusionTarget::Cpu}, {"onnx", FusionTarget::Onnx}},
                            "Whose operators fusions may use");
    command.add_flag("--raise-opset", fusion.raisesOpset, "Let the onnx target use operators of later opsets");
    addRepeatable(
        command, "--skip-match", "ID", [&fusion](const std::string& id) { fusion.skipped.insert(id); },
        "Leave this match as it is");
    command.add_option("--only-match", fusion.onlyMatch, "Apply only this match, and the clean-up")->type_name("ID");
    addRepeatable(
        command, "--dequantize", "TYPE",
        [&fusion](const std::string& type) { fusion.dequantized.insert(elementTypeNamed(type)); },
        "Also fold DequantizeLinear of such constants")
        ->check(CLI::IsMember({"int8", "uint8"}));
}

void addThreshold(CLI::App& command, Arguments& arguments) {
    const auto take = [&arguments](float threshold) {
        arguments.plan.threshold = threshold;
        arguments.hasThreshold = true;
    };
    command.add_option_function<float>("--threshold", take, "Magnitudes past this put a node at risk")
        ->default_str("50000 for fp16");
}

void addPlanFlags(CLI::App& command, Arguments& arguments) {
    PlanOptions& plan = arguments.plan;
    command.option_defaults()->group(conversionGroup);
    addFile(command, "--profile", arguments.profile, "Ranges from the profile command");
    addChoice<Format>(command, "--to", plan.format,
                      {{"fp16", Format::Fp16}, {"bf16", Format::Bf16}, {"fp32", Format::Fp32}},
                      "The precision to convert to; fp32 narrows nothing");
    addChoice<bool>(command, "--io", plan.convertsInterface, {{"keep", false}, {"convert", true}},
                    "Whether inputs and outputs keep their types");
    for (const bool converts : {true, false})
        addRepeatable(
            command, converts ? "--convert-io" : "--keep-io", "NAME",
            [&plan, converts](const std::string& id) { plan.convertsEnd[id] = converts; },
            converts ? "Convert this input or output" : "Keep the type of this input or output");
    addThreshold(command, arguments);
    command.add_flag_callback(
        "--ignore-kernels", [&plan] { plan.keepsKernels = false; }, "Narrow a node even if it then has no CUDA kernel");
    addFusionFlags(command, plan.fusion, "none");
    addRuleFlags(command, arguments);
    addPinFlags(command, arguments);
}

CLI::Option* addDims(CLI::App& command, DimSizes& dims, const std::string& help) {
    const auto take = [&dims](const std::string& text) {
        const std::size_t equals = text.rfind('=');
        std::int64_t size = 0;
        if (equals == std::string::npos || !CLI::detail::lexical_cast(text.substr(equals + 1), size) || size < 0)
            throw CLI::ValidationError("--dim", formatted("expected NAME=SIZE, found '{}'", text));
        dims[text.substr(0, equals)] = size;
    };
    return addRepeatable(command, "--dim", "NAME=N", take, help);
}

void addInputFlags(CLI::App& command, Arguments& arguments) {
    command.option_defaults()->group("Inputs");
    RandomInputs& random = arguments.random;
    auto* inputs =
        addPaths(command, "--inputs", "PATH", arguments.inputs,
                 "Samples: .npz, .npy, .pb or Polygraphy's JSON, or a folder; without it, inputs are random");
    addDims(command, random.dims, "The size of a dimension of random inputs")->excludes(inputs);
    const auto takeDistribution = [&random](const std::string& text) {
        const std::size_t equals = text.rfind('=');
        const Result<Distribution> parsed = equals == std::string::npos
                                                ? fail("expected INPUT=DISTRIBUTION, found '{}'", text)
                                                : Distribution::parse(text.substr(equals + 1));
        if (!parsed)
            throw CLI::ValidationError("--distribution", parsed.error().message);
        random.distributions[text.substr(0, equals)] = *parsed;
    };
    addRepeatable(command, "--distribution", "INPUT=D", takeDistribution,
                  "normal(MEAN,DEVIATION), uniform(LOW,HIGH), integers(LOW,HIGH) or constant(X)")
        ->excludes(inputs);
    command.add_option("--samples", random.count, "How many random samples to run")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str()
        ->excludes(inputs);
    command.add_option("--seed", random.seed, "The seed of random inputs")->capture_default_str()->excludes(inputs);
}

void addRuntimeFlags(CLI::App& command, RuntimeSettings& runtime) {
    command.option_defaults()->group("Runtime");
    const auto takeDevice = [&runtime](const std::string& device) {
        const std::vector<std::string_view> parts = split(device, ':');
        runtime.device.reset();
        for (const EngineKind kind : {EngineKind::Cpu, EngineKind::Cuda, EngineKind::WebGpu})
            if (parts.front() == keyOf(kind))
                runtime.device = kind;
        const bool isGpu = runtime.device.value_or(EngineKind::Cpu) != EngineKind::Cpu;
        const bool isPlain = parts.size() == 1 && (runtime.device || device == "auto");
        const bool isNumbered = parts.size() == 2 && isGpu && !parts[1].empty() &&
                                parts[1].find_first_not_of("0123456789") == std::string_view::npos &&
                                CLI::detail::lexical_cast(std::string(parts[1]), runtime.index);
        if (!isPlain && !isNumbered)
            throw CLI::ValidationError("--device", "expected auto, cpu, cuda, cuda:N, webgpu or webgpu:N");
    };
    command.add_option_function<std::string>("--device", takeDevice, "Where to run: auto, cpu, cuda[:N] or webgpu[:N]")
        ->default_str("auto");
    command.add_option("--runtime", runtime.library, "Another ONNX Runtime: its library, or a folder that holds it")
        ->type_name("PATH");
    command.add_option("--threads", runtime.threads, "Threads for the run; default: one a core")
        ->check(CLI::Range(0, 4096));
}

void addRunFlags(CLI::App& command, Arguments& arguments) {
    addInputFlags(command, arguments);
    addRuntimeFlags(command, arguments.runtime);
}

CLI::Option* addErrorLimit(CLI::App& command, TuningGoal& goal) {
    const auto take = [&goal](double limit) {
        if (!std::isfinite(limit) || limit < 0)
            throw CLI::ValidationError("--max-error", "expected a number from 0 up");
        goal.maxError = limit;
    };
    return command.add_option_function<double>("--max-error", take,
                                               "The largest difference allowed, over an output's largest magnitude");
}

CLI::Option* addOptimization(CLI::App& command, GraphOptimizationLevel& level) {
    return addChoice<GraphOptimizationLevel>(command, "--optimization", level,
                                             {{"off", ORT_DISABLE_ALL},
                                              {"basic", ORT_ENABLE_BASIC},
                                              {"extended", ORT_ENABLE_EXTENDED},
                                              {"all", ORT_ENABLE_ALL}},
                                             "The runtime's graph optimization");
}

void addTimeFlags(CLI::App& command, Arguments& arguments) {
    TimeArguments& time = arguments.time;
    command.add_option("MODEL", time.models, "The .onnx files; the others are compared with the first")
        ->required()
        ->type_name("");
    command.add_option("--runs", time.settings.runs, "Runs for each sample; default: as many as fit into two seconds")
        ->check(CLI::Range(1, 1'000'000));
    addOptimization(command, time.settings.optimization)->default_str("all");
    addPaths(command, "--save-times", "FILE", time.savedTimes,
             "Write each node's time, for the window or place --measured; once for each model");
    addRunFlags(command, arguments);
}

void addPlaceFlags(CLI::App& command, Arguments& arguments) {
    PlaceArguments& place = arguments.place;
    command.add_flag("--require-cuda", place.requiresCuda, "Exit with 3 if more than shape work runs on the CPU");
    addFile(command, "--save-placement", place.savedPlacement, "Write a pin for every node, to edit and load again");
    addFile(command, "--save-pins", place.savedPins, "Write only the pins that were given or suggested");
    addChoice<PlacementFormat>(command, "--format", place.format,
                               {{"halfscope", PlacementFormat::Own},
                                {"onnx-mlir", PlacementFormat::Mlir},
                                {"onnx-mlir-old", PlacementFormat::OldMlir}},
                               "The format of those two");

    command.option_defaults()->group("Estimate");
    addChoice<std::optional<Policy>>(
        command, "--policy", place.policy,
        {{"legal", Policy::Legal}, {"faster", Policy::Faster}, {"faster-with-copies", Policy::FasterWithCopies}},
        "Which nodes go to CUDA; the others are pinned to the CPU");
    addDims(command, arguments.random.dims, "The size of a dimension of the inputs");
    addFile(command, "--devices", place.devices, "The rates of the CPU, the GPU and their link");
    addFile(command, "--save-devices", place.savedDevices,
            "Write those rates, fitted to measured times if there are any");

    command.option_defaults()->group("Measurement");
    auto* measure = command.add_flag("--measure", place.measures, "Also ask a real CUDA runtime");
    addOptimization(command, place.optimization)->needs(measure);
    addFile(command, "--save-log", place.savedLog, "Write what it logged")->needs(measure);
    addFile(command, "--measured", place.measured, "A verbose log or profiling JSON from elsewhere")->excludes(measure);
    addRuntimeFlags(command, arguments.runtime);
    addPlanFlags(command, arguments);
}

CLI::App& addCommand(CLI::App& app, Arguments& arguments, Command id, const std::string& name, const std::string& help,
                     const char* output = nullptr) {
    CLI::App& command = *app.add_subcommand(name, help)->callback([&arguments, id] { arguments.command = id; });
    if (id != Command::Sample && id != Command::Merge && id != Command::Doctor && id != Command::Time)
        command.add_option(id == Command::Verify ? "ORIGINAL" : "MODEL", arguments.model, "An .onnx file")
            ->required()
            ->type_name("");
    if (output)
        addFile(command, "-o,--output", arguments.output, output)->required();
    command.add_flag("--json", arguments.printsJson, "Print the result as JSON");
    addChoice<ProgressStyle>(
        command, "--progress", arguments.progress,
        {{"auto", ProgressStyle::Auto}, {"json", ProgressStyle::Json}, {"none", ProgressStyle::None}},
        "How stderr shows progress");
    return command;
}

void describeCommands(CLI::App& app, Arguments& arguments) {
    const auto add = [&](auto... details) -> CLI::App& { return addCommand(app, arguments, details...); };
    add(Command::Info, "info", "Show what a model declares");
    addRunFlags(add(Command::Profile, "profile", "Run a model, or a pipeline's folder, and measure every float tensor",
                    "The profile to write; for a pipeline, a folder"),
                arguments);
    add(Command::Merge, "merge", "Join profiles of one model, as if one run had had all their samples",
        "The profile to write")
        .add_option("PROFILE", arguments.profiles, "The profiles")
        ->required()
        ->type_name("");

    CLI::App& ranges = add(Command::Ranges, "ranges", "List the ranges in a profile");
    addFile(ranges, "--profile", arguments.profile, "Ranges from the profile command")->required();
    addFile(ranges, "--csv", arguments.csv, "Also write them as CSV");
    addFile(ranges, "--model-explorer", arguments.modelExplorer, "Also write them as Model Explorer's node data");
    addThreshold(ranges, arguments);

    addPlanFlags(add(Command::Risks, "risks", "List the nodes that are at risk or blocked, and why"), arguments);
    addPlanFlags(add(Command::Convert, "convert", "Write a model in half precision", "The model to write"), arguments);
    CLI::App& script =
        add(Command::Script, "script", "Write the block list as a script or a list", "The file to write");
    addChoice<ScriptFormat>(
        script, "--format", arguments.format,
        {{"ort", ScriptFormat::Ort},
         {"occ", ScriptFormat::Occ},
         {"autocast", ScriptFormat::AutoCast},
         {"json", ScriptFormat::OwnList},
         {"text", ScriptFormat::Text},
         {"command", ScriptFormat::Command}},
        "For ONNX Runtime's converter, onnxconverter-common or AutoCast; a list; or our own command");
    addPlanFlags(script, arguments);

    CLI::App& verify = add(Command::Verify, "verify", "Compare a converted model with its original");
    verify.add_option("CONVERTED", arguments.converted, "From any converter; or give conversion flags, to try those")
        ->type_name("");
    addErrorLimit(verify, arguments.goal)->default_str(formatted("{}", Verdict::usualLimit));
    addRunFlags(verify, arguments);
    addPlanFlags(verify, arguments);

    CLI::App& tune =
        add(Command::Tune, "tune", "Find a small block list that meets an error limit", "The block list to write");
    addErrorLimit(tune, arguments.goal)->required();
    tune.add_option("--trials", arguments.goal.mostTrials, "The most conversions to try")
        ->check(CLI::Range(1, 10'000))
        ->capture_default_str();
    addRunFlags(tune, arguments);
    addPlanFlags(tune, arguments);

    addTimeFlags(add(Command::Time, "time", "Measure how fast models run, side by side"), arguments);
    addPlaceFlags(add(Command::Place, "place",
                      "Predict what ONNX Runtime runs on CUDA; with a conversion flag, for the converted model"),
                  arguments);
    CLI::App& fusions = add(Command::Fusions, "fusions", "List what can be fused, and what nearly can");
    addFusionFlags(fusions, arguments.plan.fusion, "all");
    addFile(fusions, "--profile", arguments.profile, "Ranges, to say what fusing does to the block list");
    addRuntimeFlags(add(Command::Doctor, "doctor", "Show runtimes and devices, and why each GPU is or is not usable"),
                    arguments.runtime);
    add(Command::Sample, "sample", "Write a small UNet that overflows, to try the other commands on",
        "The model to write");
}

/// The threshold depends on the format, which may come after it.
void settleThreshold(Arguments& arguments) {
    PlanOptions& plan = arguments.plan;
    if (!arguments.hasThreshold)
        plan.threshold = halfFormatOf(plan.format).defaultThreshold;
    if (const Result<> checked = checkThreshold(plan.threshold, plan.format); !checked)
        throw CLI::ValidationError(checked.error().message);
}

} // namespace

std::variant<Arguments, ExitCode> parseArguments(int count, char** values) {
    Arguments arguments;
    CLI::App app("Finds what overflows in an ONNX model, and converts the rest to half precision.", "halfscope-cli");
    app.set_version_flag("--version", "halfscope-cli " HALFSCOPE_VERSION);
    app.require_subcommand(0, 1);
    describeCommands(app, arguments);
    try {
        app.parse(count, app.ensure_utf8(values));
        settleThreshold(arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? ExitCode::Done : ExitCode::WrongUsage;
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return ExitCode::WrongUsage;
    }
    const auto isPlanFlag = [](const CLI::Option* option) {
        return option->get_group() == conversionGroup || option->get_group() == rulesGroup;
    };
    arguments.hasPlanFlags = std::ranges::any_of(app.get_subcommands().front()->parse_order(), isPlanFlag);
    if (arguments.command == Command::Verify && arguments.converted.empty() != arguments.hasPlanFlags) {
        app.exit(CLI::ValidationError("verify", "expected either CONVERTED, or conversion flags such as --to fp16"));
        return ExitCode::WrongUsage;
    }
    if (const TimeArguments& time = arguments.time;
        !time.savedTimes.empty() && time.savedTimes.size() != time.models.size()) {
        app.exit(CLI::ValidationError("--save-times", "give it once for each model, in their order"));
        return ExitCode::WrongUsage;
    }
    return arguments;
}

} // namespace halfscope::cli
