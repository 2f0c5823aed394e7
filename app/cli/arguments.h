#pragma once

#include "core/inputs/sample_source.h"
#include "core/precision/plan.h"
#include "core/writer/scripts.h"
#include "gpu/profiler.h"

#include <filesystem>
#include <variant>

namespace halfscope::cli {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, WrongUsage = 2 };
enum class Command : std::uint8_t { Info, Profile, Ranges, Risks, Convert, Script, Place, Sample };
enum class ProgressStyle : std::uint8_t { Auto, Json, None };

struct Arguments {
    Command command = Command::Info;
    std::filesystem::path model;
    std::filesystem::path output;
    bool printsJson = false;
    ProgressStyle progress = ProgressStyle::Auto;

    std::vector<std::filesystem::path> inputs;
    RandomInputs random;
    std::string device = "auto";
    RuntimeSettings runtime;

    std::optional<std::filesystem::path> profile;
    std::vector<std::filesystem::path> blockListFiles;
    /// Its block list holds the rules given as flags.
    PlanOptions plan;
    bool hasPlanFlags = false;
    ScriptFormat format = ScriptFormat::Ort;
};

/// An exit code if there is nothing left to do, because help or a usage error was printed.
std::variant<Arguments, ExitCode> parseArguments(int count, char** values);

} // namespace halfscope::cli
