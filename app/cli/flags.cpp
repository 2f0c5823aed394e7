#include "app/cli/command.h"

#include <CLI/CLI.hpp>

namespace halfscope::cli {
namespace {

void require(const std::string& name, const Result<>& taken) {
    if (!taken)
        throw CLI::ValidationError(name, taken.error().message);
}

bool isPositional(const std::string& name) {
    return !name.starts_with('-');
}

void addConsoleFlags(Flags& flags, ConsoleOptions& console) {
    flags.addSwitch("--json", console.printsJson, "Print the result as JSON");
    flags.addChoice<ProgressStyle>(
        "--progress", {{"auto", ProgressStyle::Auto}, {"json", ProgressStyle::Json}, {"none", ProgressStyle::None}},
        storeIn(console.progress), "How stderr shows progress");
}

} // namespace

Flag Flag::required() const {
    return Flag(m_option->required());
}

Flag Flag::usually(const std::string& value) const {
    return Flag(m_option->default_str(value));
}

Flag Flag::excludes(Flag other) const {
    return Flag(m_option->excludes(other.m_option));
}

Flag Flag::needs(Flag other) const {
    return Flag(m_option->needs(other.m_option));
}

void Flags::startGroup(const std::string& heading) {
    m_command.option_defaults()->group(heading);
}

Flag Flags::addSwitch(const std::string& name, bool& isOn, const std::string& help) {
    return Flag(m_command.add_flag(name, isOn, help));
}

Flag Flags::addSwitch(const std::string& name, const std::function<void()>& take, const std::string& help) {
    return Flag(m_command.add_flag_callback(name, take, help));
}

Flag Flags::addText(const std::string& name, const std::string& placeholder, const Take& take,
                    const std::string& help) {
    const auto check = [name, take](const std::string& value) { require(name, take(value)); };
    return Flag(m_command.add_option_function<std::string>(name, check, help)->type_name(placeholder));
}

/// It takes each value as it is. A list option would split "[a,b]", which is a valid name or pattern.
Flag Flags::addRepeatable(const std::string& name, const std::string& placeholder, const Take& take,
                          const std::string& help) {
    const Flag flag = addText(name, placeholder, take, help + " (repeatable)");
    m_command.get_option(name)->trigger_on_parse();
    return flag;
}

Flag Flags::addFile(const std::string& name, std::filesystem::path& path, const std::string& help) {
    return Flag(m_command.add_option(name, path, help)->type_name(isPositional(name) ? "" : "FILE"));
}

Flag Flags::addFiles(const std::string& name, std::vector<std::filesystem::path>& paths, const std::string& help) {
    if (isPositional(name))
        return Flag(m_command.add_option(name, paths, help)->type_name(""));
    const auto take = [&paths](const std::string& path) {
        paths.emplace_back(path);
        return Result<>();
    };
    return addRepeatable(name, "PATH", take, help);
}

void Flags::addCommandLine(std::vector<std::string>& words, const std::string& help) {
    m_commandLine = &words;
    m_command.footer("-- PROGRAM ARGS...  " + help);
}

Flag Flags::addNumber(const std::string& name, const std::function<Result<>(double)>& take, const std::string& help) {
    const auto check = [name, take](double value) { require(name, take(value)); };
    return Flag(m_command.add_option_function<double>(name, check, help));
}

Flag Flags::addCount(const std::string& name, std::uint64_t least, std::uint64_t most,
                     const std::function<void(std::uint64_t)>& take, const std::string& help) {
    return Flag(
        m_command.add_option_function<std::uint64_t>(name, take, help)->check(CLI::Range(least, most).description("")));
}

Flag Flags::addOneOf(const std::string& name, const std::vector<std::string>& names,
                     const std::function<void(const std::string&)>& take, const std::string& help) {
    return Flag(m_command.add_option_function<std::string>(name, take, help)->check(CLI::IsMember(names)))
        .usually(names.front());
}

std::variant<Invocation, ExitCode> parseCommandLine(std::span<const CommandEntry> entries, int count, char** values) {
    CLI::App app("Finds what overflows in an ONNX model, and converts the rest to half precision.", "halfscope-cli");
    app.allow_windows_style_options(false); // The names of nodes start with a slash.
    app.set_version_flag("--version", "halfscope-cli " HALFSCOPE_VERSION);
    app.require_subcommand(0, 1);
    ConsoleOptions console;
    std::map<std::string, CommandPtr> commands;
    std::span words(app.ensure_utf8(values), static_cast<std::size_t>(count));
    for (const CommandEntry& entry : entries) {
        Flags flags(*app.add_subcommand(entry.name, entry.summary));
        addConsoleFlags(flags, console);
        (commands[entry.name] = entry.make())->addFlags(flags);
        // CLI11 would split a word such as "[a,b]", so it does not see the program's.
        const auto mark = std::ranges::find(words, std::string_view("--"));
        if (flags.commandLine() && mark != words.end() && std::string_view(entry.name) == words[1]) {
            flags.commandLine()->assign(mark + 1, words.end());
            words = {words.begin(), mark};
        }
    }
    try {
        app.parse(static_cast<int>(words.size()), words.data());
        if (app.get_subcommands().empty()) {
            std::cerr << app.help();
            return ExitCode::WrongUsage;
        }
        const std::string& name = app.get_subcommands().front()->get_name();
        require(name, commands.at(name)->checkUsage());
        return Invocation{std::move(commands.at(name)), console};
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? ExitCode::Done : ExitCode::WrongUsage;
    }
}

} // namespace halfscope::cli
