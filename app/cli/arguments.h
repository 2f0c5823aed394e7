#pragma once

#include "core/accuracy/tuner.h"
#include "core/cost/policies.h"
#include "core/inputs/sample_source.h"
#include "core/placement/placement_file.h"
#include "core/precision/plan_options.h"
#include "core/writer/scripts.h"
#include "gpu/devices.h"
#include "gpu/timer.h"
#include <filesystem>
#include <variant>

namespace halfscope::cli {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, WrongUsage = 2, LimitMissed = 3 };
enum class Command : std::uint8_t {
    Info,
    Profile,
    Merge,
    Ranges,
    Risks,
    Convert,
    Script,
    Verify,
    Tune,
    Time,
    Place,
    Fusions,
    Doctor,
    Sample
};
enum class ProgressStyle : std::uint8_t { Auto, Json, None };

/// The flags that only `place` has. An empty path was not given.
struct PlaceArguments {
    bool requiresCuda = false;
    std::optional<Policy> policy;
    std::filesystem::path savedPlacement;
    std::filesystem::path savedPins;
    PlacementFormat format = PlacementFormat::Own;
    bool measures = false;
    GraphOptimizationLevel optimization = ORT_DISABLE_ALL;
    std::filesystem::path savedLog;
    std::filesystem::path measured;
    std::filesystem::path devices;
    std::filesystem::path savedDevices;
};

struct TimeArguments {
    std::vector<std::filesystem::path> models;
    std::vector<std::filesystem::path> savedTimes; ///< One for each model, or none.
    TimingSettings settings;
};

struct Arguments {
    Command command = Command::Info;
    std::filesystem::path model;
    std::filesystem::path converted;
    std::vector<std::filesystem::path> profiles; ///< To merge.
    std::filesystem::path output;
    bool printsJson = false;
    ProgressStyle progress = ProgressStyle::Auto;

    std::vector<std::filesystem::path> inputs;
    RandomInputs random;
    RuntimeSettings runtime;

    std::optional<std::filesystem::path> profile;
    std::vector<std::filesystem::path> blockListFiles;
    std::filesystem::path placementFile;
    /// Its block list and pins hold the rules given as flags.
    PlanOptions plan;
    bool hasThreshold = false;
    bool hasRelease = false;
    bool hasPlanFlags = false;

    ScriptFormat format = ScriptFormat::Ort;
    std::filesystem::path csv;
    std::filesystem::path modelExplorer;
    TuningGoal goal;
    PlaceArguments place;
    TimeArguments time;
};

/// An exit code if there is nothing left to do, because help or a usage error was printed.
std::variant<Arguments, ExitCode> parseArguments(int count, char** values);

} // namespace halfscope::cli
