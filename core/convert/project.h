#pragma once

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

    [[nodiscard]] bool hasSameChoices(const Project& other) const {
        return options == other.options && fusion == other.fusion;
    }
};

Result<> saveProject(const Project& project, const std::filesystem::path& path);
Result<Project> loadProject(const std::filesystem::path& path);

/// Drops the choices that name what the model no longer has, and returns what the user should know of that.
std::vector<std::string> fitToModel(Project& project, const Subject& subject);

/// The ranges in a profile's file. With an empty path, those that are known without a run.
Result<RangeTable> loadRanges(const Model& model, const std::filesystem::path& profile, const JobContext& job);

} // namespace halfscope
