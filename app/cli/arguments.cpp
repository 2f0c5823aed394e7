#include "app/cli/arguments.h"

#include <CLI/CLI.hpp>

#include <array>

namespace halfscope::cli {
namespace {

constexpr const char* conversionGroup = "Conversion";
constexpr const char* rulesGroup = "Block list";

template <typename T>
void addChoice(CLI::App& command, const std::string& flag, T& target,
               const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
    std::vector<std::string> names;
    std::ranges::copy(std::views::keys(choices), std::back_inserter(names));
    const auto choose = [&target, choices](const std::string& name) {
        target = std::ranges::find(choices, name, &std::pair<std::string, T>::first)->second;
    };
    command.add_option_function<std::string>(flag, choose, help)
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

void addRuleFlags(CLI::App& command, BlockList& list) {
    struct Flag {
        const char* suffix;
        Target target;
        const char* placeholder;
        const char* what;
    };
    constexpr std::array<Flag, 4> flags{{{"node", Target::Node, "NAME", "a node, by id or name"},
                                         {"scope", Target::Scope, "PATH", "a scope, such as mid_block/attentions.0"},
                                         {"regex", Target::Pattern, "RE", "the nodes whose names hold a match"},
                                         {"op", Target::Op, "TYPE", "an op type"}}};
    for (const Choice choice : {Choice::Block, Choice::Allow}) {
        for (const Flag& flag : flags) {
            const auto take = [&list, choice, target = flag.target](const std::string& name) {
                if (list.try_emplace({target, name}, choice).first->second != choice)
                    throw CLI::ValidationError(
                        std::format("the {} '{}' is both blocked and allowed", nounOf(target), name));
            };
            const bool blocks = choice == Choice::Block;
            addRepeatable(command, std::format("--{}-{}", blocks ? "block" : "allow", flag.suffix), flag.placeholder,
                          take,
                          std::format("{}: {}", blocks ? "Keep in float32" : "Convert in spite of risks", flag.what))
                ->group(rulesGroup);
        }
    }
}

void addPlanFlags(CLI::App& command, Arguments& arguments) {
    command.option_defaults()->group(conversionGroup);
    command.add_option("--profile", arguments.profile, "Ranges from the profile command")->type_name("FILE");
    command.add_option("--to", "The precision to convert to")->check(CLI::IsMember({"fp16"}))->default_str("fp16");
    addChoice<bool>(command, "--io", arguments.plan.convertsInterface, {{"keep", false}, {"convert", true}},
                    "Whether inputs and outputs stay float32");
    const auto setThreshold = [&arguments](float threshold) {
        if (const Result<> checked = checkThreshold(threshold); !checked)
            throw CLI::ValidationError(checked.error().message);
        arguments.plan.threshold = threshold;
    };
    command.add_option_function<float>("--threshold", setThreshold, "Magnitudes past this put a node at risk")
        ->default_str("50000");
    addRuleFlags(command, arguments.plan.blockList);
    addRepeatable(
        command, "--block-list", "FILE",
        [&arguments](const std::string& path) { arguments.blockListFiles.emplace_back(path); },
        "A saved block list, or node names as text")
        ->group(rulesGroup);
}

void addProfileFlags(CLI::App& command, Arguments& arguments) {
    auto* inputs = addRepeatable(
        command, "--inputs", "PATH", [&arguments](const std::string& path) { arguments.inputs.emplace_back(path); },
        "An .npz file, or a folder of them; without it, inputs are random");
    const auto setDim = [&arguments](const std::string& text) {
        const std::size_t equals = text.rfind('=');
        std::int64_t size = 0;
        if (equals == std::string::npos || !CLI::detail::lexical_cast(text.substr(equals + 1), size) || size < 0)
            throw CLI::ValidationError("--dim", std::format("expected NAME=SIZE, found '{}'", text));
        arguments.random.dims[text.substr(0, equals)] = size;
    };
    addRepeatable(command, "--dim", "NAME=N", setDim, "The size of a dimension of random inputs")->excludes(inputs);
    command.add_option("--samples", arguments.random.count, "How many random samples to run")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str()
        ->excludes(inputs);
    command.add_option("--seed", arguments.random.seed, "The seed of random inputs")
        ->capture_default_str()
        ->excludes(inputs);
    const auto checkDevice = [](const std::string& device) {
        const bool isNumbered = device.size() > 5 && device.starts_with("cuda:") &&
                                device.find_first_not_of("0123456789", 5) == std::string::npos;
        return device == "auto" || device == "cpu" || device == "cuda" || isNumbered
                   ? ""
                   : "expected auto, cpu, cuda or cuda:N";
    };
    command.add_option("--device", arguments.device, "Where to run the model")
        ->check(checkDevice)
        ->capture_default_str();
    command
        .add_option("--runtime", arguments.runtime.library,
                    "Another ONNX Runtime: its library, or a folder that holds it")
        ->type_name("PATH");
    command.add_option("--threads", arguments.runtime.threads, "Threads for the run; default: one a core")
        ->check(CLI::Range(0, 4096));
}

void describeCommands(CLI::App& app, Arguments& arguments) {
    const auto add = [&](Command id, const std::string& name, const std::string& help,
                         const char* output) -> CLI::App& {
        CLI::App& command = *app.add_subcommand(name, help)->callback([&arguments, id] { arguments.command = id; });
        if (id != Command::Sample)
            command.add_option("MODEL", arguments.model, "An .onnx file")->required()->type_name("");
        if (output)
            command.add_option("-o,--output", arguments.output, output)->required()->type_name("FILE");
        command.add_flag("--json", arguments.printsJson, "Print the result as JSON");
        addChoice<ProgressStyle>(
            command, "--progress", arguments.progress,
            {{"auto", ProgressStyle::Auto}, {"json", ProgressStyle::Json}, {"none", ProgressStyle::None}},
            "How stderr shows progress");
        return command;
    };
    add(Command::Info, "info", "Show what a model declares", nullptr);
    addProfileFlags(add(Command::Profile, "profile", "Run a model and measure the range of every float tensor",
                        "The profile to write"),
                    arguments);
    add(Command::Ranges, "ranges", "List the ranges in a profile", nullptr)
        .add_option("--profile", arguments.profile, "Ranges from the profile command")
        ->required()
        ->type_name("FILE");
    addPlanFlags(add(Command::Risks, "risks", "List the nodes that are at risk or blocked, and why", nullptr),
                 arguments);
    addPlanFlags(add(Command::Convert, "convert", "Write a float16 model", "The model to write"), arguments);
    CLI::App& script =
        add(Command::Script, "script", "Write the block list as a script or a list", "The file to write");
    addChoice<ScriptFormat>(script, "--format", arguments.format,
                            {{"ort", ScriptFormat::Ort}, {"json", ScriptFormat::Json}, {"text", ScriptFormat::Text}},
                            "Python for ONNX Runtime's converter, or a list for --block-list");
    addPlanFlags(script, arguments);
    addPlanFlags(add(Command::Place, "place",
                     "Predict what ONNX Runtime runs on CUDA; with any flag of convert, for the converted model",
                     nullptr),
                 arguments);
    add(Command::Sample, "sample", "Write a small UNet that overflows, to try the other commands on",
        "The model to write");
}

} // namespace

std::variant<Arguments, ExitCode> parseArguments(int count, char** values) {
    Arguments arguments;
    CLI::App app("Finds what overflows in an ONNX model, and converts the rest to float16.", "halfscope-cli");
    app.set_version_flag("--version", "halfscope-cli " HALFSCOPE_VERSION);
    app.require_subcommand(0, 1);
    describeCommands(app, arguments);
    try {
        app.parse(count, app.ensure_utf8(values));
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
    return arguments;
}

} // namespace halfscope::cli
