#pragma once

#include "core/precision/plan.h"

#include <filesystem>

namespace halfscope {

/// A user's work on one model. Paths are absolute here, and relative to the project in its file.
struct Project {
    static constexpr const char* extension = ".halfscope";

    std::filesystem::path model;
    std::string fingerprint;
    std::filesystem::path profile; ///< Empty if there is none.
    PlanOptions options;
};

Result<> saveProject(const Project& project, const std::filesystem::path& path);
Result<Project> loadProject(const std::filesystem::path& path);

} // namespace halfscope
