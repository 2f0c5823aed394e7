#pragma once

#include "core/base/saved_json.h"
#include "tests/gpu_check/process.h"

#include <chrono>
#include <filesystem>
#include <set>

namespace halfscope::gpu_check {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - m_start).count(); }

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point m_start = Clock::now();
};

/// What an export is made with.
struct Conversion {
    std::string format;
    std::string fusions;
    std::string target;
};

/// One step's access to the unpacked bundle. All the programs that it runs share the step's time limit.
/// Files are made by the first step that needs them, so no step depends on another's success.
class Workbench {
public:
    Workbench(std::filesystem::path bundle, double limit) : m_bundle(std::move(bundle)), m_limit(limit) {}

    /// `program` is a path within the bundle.
    Result<Finished> run(const std::string& program, const Words& arguments);
    /// The JSON that halfscope-cli prints. A missed error limit is a result, not a failure.
    Result<Json> cli(Words arguments);

    [[nodiscard]] std::string fileOf(const std::string& model, const std::string& name) const;
    Result<std::string> original(const std::string& model);
    Result<std::string> cpuProfile(const std::string& model);
    Result<std::string> exported(const std::string& model, const Conversion& conversion);

    void keepWarning(const std::string& text) { m_warnings.insert(text); }

    [[nodiscard]] const std::set<std::string>& warnings() const { return m_warnings; }
    [[nodiscard]] double seconds() const { return m_stopwatch.seconds(); }
    [[nodiscard]] const std::string& lastCommand() const { return m_lastCommand; }
    [[nodiscard]] const std::string& lastErrors() const { return m_lastErrors; }

private:
    std::filesystem::path m_bundle;
    double m_limit;
    Stopwatch m_stopwatch;
    std::set<std::string> m_warnings;
    std::string m_lastCommand;
    std::string m_lastErrors;
};

} // namespace halfscope::gpu_check
