#pragma once

#include "app/cli/console.h"
#include "app/cli/flags.h"

#include <memory>
#include <span>
#include <variant>

namespace halfscope::cli {

/// One command, with the values of its own flags.
class Command {
public:
    Command() = default;
    Command(const Command&) = delete;
    Command(Command&&) = delete;
    Command& operator=(const Command&) = delete;
    Command& operator=(Command&&) = delete;
    virtual ~Command() = default;

    virtual void addFlags(Flags& flags) = 0;
    /// Fails if the flags do not go together.
    [[nodiscard]] virtual Result<> checkUsage() const { return {}; }
    virtual Result<> run(Console& console) = 0;
};

using CommandPtr = std::unique_ptr<Command>;

struct CommandEntry {
    const char* name;
    const char* summary;
    CommandPtr (*make)();
};

struct Invocation {
    CommandPtr command;
    ConsoleOptions console;
};

/// An exit code if there is nothing left to do, because help or a usage error was printed.
std::variant<Invocation, ExitCode> parseCommandLine(std::span<const CommandEntry> entries, int count, char** values);

CommandPtr makeAutoCommand();
CommandPtr makeInfoCommand();
CommandPtr makeProfileCommand();
CommandPtr makeMergeCommand();
CommandPtr makeRangesCommand();
CommandPtr makeRisksCommand();
CommandPtr makeConvertCommand();
CommandPtr makeScriptCommand();
CommandPtr makeVerifyCommand();
CommandPtr makeCompareCommand();
CommandPtr makeExtractCommand();
CommandPtr makeTuneCommand();
CommandPtr makeTimeCommand();
CommandPtr makePlaceCommand();
CommandPtr makeFusionsCommand();
CommandPtr makeDoctorCommand();
CommandPtr makeSampleCommand();

} // namespace halfscope::cli
