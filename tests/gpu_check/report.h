#pragma once

#include "core/base/saved_json.h"

#include <filesystem>
#include <vector>

namespace halfscope::gpu_check {

enum class Verdict : std::uint8_t { Passed, Ran, Failed, Skipped };

struct StepReport {
    std::string name;
    Verdict verdict = Verdict::Skipped;
    std::string reason = "the run ended before it";
    double seconds = 0;
    Json figures = Json::object();
    std::string printed;
    std::vector<std::string> warnings;
    /// Of the last program that a failed step ran.
    std::string command;
    std::string errors;

    [[nodiscard]] std::string describe() const;
};

struct Report {
    bool isRehearsal = false;
    bool hasNoGpu = false;
    double seconds = 0;
    /// Cards, versions and the places of libraries, by their labels.
    std::vector<std::pair<std::string, std::string>> machine;
    std::vector<StepReport> steps;

    [[nodiscard]] std::size_t count(Verdict verdict) const;
    [[nodiscard]] std::string summary() const;
    /// Replaces report.txt and report.json.
    [[nodiscard]] Result<> save(const std::filesystem::path& folder) const;
};

} // namespace halfscope::gpu_check
