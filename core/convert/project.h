#pragma once

#include "core/inputs/input_choice.h"
#include "core/precision/plan.h"
#include "core/rewrite/fusion/fusion_options.h"

#include <filesystem>

namespace halfscope {

/// A user's work on one model. Paths are absolute here, and relative to the project in its file.
struct Project {
    static constexpr const char* extension = ".halfscope";

    std::filesystem::path model;
    std::string fingerprint;
    std::filesystem::path profile; ///< Empty if there is none.
    PlanOptions options;
    FusionOptions fusion;
    /// Whether `fusion` is the user's own choice. If not, `auto` chooses afresh, as it does for a bare model.
    bool isFusionChosen = false;
    /// Whether it was read from a file before version 3. `auto` then rescales, and keeps the fusions that only CUDA
    /// runs.
    bool predatesCheck = false;
    InputChoice inputs;
    /// The largest difference allowed, over an output's largest magnitude. With none, each has the measure that fits
    /// it.
    std::optional<double> errorLimit;

    bool operator==(const Project&) const = default;
};

Result<> saveProject(const Project& project, const std::filesystem::path& path);
Result<Project> loadProject(const std::filesystem::path& path);

/// Drops the choices that name what the model no longer has, and returns what the user should know of that.
std::vector<std::string> fitToModel(Project& project, const Subject& subject);

/// The ranges in a profile's file. With an empty path, those that are known without a run.
Result<RangeTable> loadRanges(const Model& model, const std::filesystem::path& profile, const JobContext& job);

} // namespace halfscope
