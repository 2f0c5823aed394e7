#pragma once

#include "core/base/job.h"
#include "core/base/json_fwd.h"

#include <chrono>
#include <span>
#include <thread>

namespace halfscope::cli {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, WrongUsage = 2, LimitMissed = 3 };
enum class ProgressStyle : std::uint8_t { Auto, Json, None };

struct ConsoleOptions {
    bool printsJson = false;
    ProgressStyle progress = ProgressStyle::Auto;
};

/// Results go to stdout. Progress, warnings and errors go to stderr, as text or as one JSON object a line.
class Console {
public:
    explicit Console(const ConsoleOptions& options);

    /// It stops at the first Ctrl+C, so that unfinished files are removed. A second one ends the process.
    [[nodiscard]] JobContext job();

    /// From now on, a crash is reported as one in ONNX Runtime, with exit code 1.
    void blameCrashesOnRuntime() const;

    void note(std::string_view text) { message("note", text); }
    void warn(std::span<const std::string> warnings);
    void fail(const Error& error);
    /// Prints whichever of the two was asked for.
    void result(Json json, const std::string& text);

    /// For a command that did its work, but found what the user asked it to guard against.
    void setLimitMet(bool isMet) { m_isLimitMet = isMet; }
    [[nodiscard]] bool isLimitMet() const { return m_isLimitMet; }

private:
    void show(const Progress& progress);
    void message(std::string_view kind, std::string_view text);
    void clearLine();

    bool m_printsJson;
    ProgressStyle m_style;
    bool m_isLineInUse = false;
    bool m_isLimitMet = true;
    std::string m_stage;
    std::chrono::steady_clock::time_point m_lastShown;
    std::vector<std::string> m_warnings;
    std::stop_source m_stop;
    std::jthread m_signalWatcher;
};

/// Columns padded to their widest cell.
std::string formatTable(const std::vector<std::vector<std::string>>& rows);

} // namespace halfscope::cli
