#include "app/cli/console.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <sstream>

namespace halfscope::cli {
namespace {

using namespace std::chrono_literals;

constexpr int standardError = 2;

#ifdef _WIN32

constexpr std::array stopSignals{SIGINT, SIGTERM, SIGBREAK};
constexpr std::array crashSignals{SIGFPE, SIGSEGV, SIGABRT};

/// While it lives, a stream that leads to a console writes wide text there, which no code page can garble, and may use
/// escape sequences. The console belongs to the shell, which gets it back as it was.
class WideConsole final : public std::stringbuf {
public:
    WideConsole(std::ostream& stream, DWORD which) : m_stream(stream), m_handle(::GetStdHandle(which)) {
        if (::GetConsoleMode(m_handle, &m_mode) == 0)
            return;
        ::SetConsoleMode(m_handle, m_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        m_replaced = stream.rdbuf(this);
    }
    WideConsole(const WideConsole&) = delete;
    WideConsole& operator=(const WideConsole&) = delete;
    ~WideConsole() override {
        if (!m_replaced)
            return;
        m_stream.flush().rdbuf(m_replaced);
        ::SetConsoleMode(m_handle, m_mode);
    }

private:
    int sync() override {
        const std::string text = str();
        str({});
        const int bytes = static_cast<int>(text.size());
        std::wstring wide(text.size(), L'\0');
        const int length = ::MultiByteToWideChar(CP_UTF8, 0, text.data(), bytes, wide.data(), bytes);
        DWORD written = 0;
        return text.empty() || ::WriteConsoleW(m_handle, wide.data(), length, &written, nullptr) != 0 ? 0 : -1;
    }

    std::ostream& m_stream;
    HANDLE m_handle;
    DWORD m_mode = 0;
    std::streambuf* m_replaced = nullptr;
};

void adaptToSystem() {
    static WideConsole results(std::cout, STD_OUTPUT_HANDLE);
    static WideConsole messages(std::cerr, STD_ERROR_HANDLE);
}

#else

constexpr std::array stopSignals{SIGINT, SIGTERM, SIGHUP};
constexpr std::array crashSignals{SIGFPE, SIGSEGV, SIGABRT, SIGBUS};

void adaptToSystem() {
    std::ignore = std::signal(SIGXFSZ, SIG_IGN); // A file size limit becomes an ordinary write error.
}

#endif

std::atomic<bool> isInterrupted = false;

extern "C" void onInterrupt(int signal) {
    isInterrupted = true;
    std::ignore = std::signal(signal, SIG_DFL);
}

std::atomic<bool> crashesAsJson = false;

extern "C" void onCrash(int /*signal*/) {
#define CRASH_TEXT "ONNX Runtime crashed on this model with these inputs; check that their values are valid for it"
    const std::string_view line = crashesAsJson ? "{\"error\":\"" CRASH_TEXT "\"}\n" : "\nerror: " CRASH_TEXT "\n";
    std::ignore = ::write(standardError, line.data(), static_cast<unsigned>(line.size()));
    std::_Exit(static_cast<int>(ExitCode::Failed));
}

/// A signal handler may not run stop callbacks, so a thread passes the request on.
/// On Windows one program cannot signal another, so there the window asks by creating `stopFile`.
void watchSignals(const std::stop_token& finished, const std::stop_source& stop, const std::string& stopFile) {
    const auto isAsked = [&] {
        std::error_code ignored;
        return isInterrupted || (!stopFile.empty() && std::filesystem::exists(stopFile, ignored));
    };
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wakeUp;
    while (!finished.stop_requested() && !wakeUp.wait_for(lock, finished, 20ms, isAsked)) {
    }
    if (isAsked())
        std::stop_source(stop).request_stop(); // Copies share their state; only libstdc++ lets a const one stop.
}

std::string namedStopFile() {
    const char* file = std::getenv("HALFSCOPE_STOP_FILE");
    return file ? file : "";
}

} // namespace

Console::Console(const ConsoleOptions& options)
    : m_printsJson(options.printsJson), m_style(options.progress),
      m_signalWatcher(watchSignals, m_stop, namedStopFile()) {
    if (m_style == ProgressStyle::Auto && ::isatty(standardError) == 0)
        m_style = ProgressStyle::None;
    for (const int signal : stopSignals)
        if (std::signal(signal, onInterrupt) == SIG_IGN) // As under nohup.
            std::ignore = std::signal(signal, SIG_IGN);
    adaptToSystem();
}

JobContext Console::job() {
    return {m_stop.get_token(), [this](const Progress& progress) { show(progress); }};
}

void Console::blameCrashesOnRuntime() const {
    crashesAsJson = m_style == ProgressStyle::Json;
    for (const int signal : crashSignals)
        std::ignore = std::signal(signal, onCrash);
}

void Console::show(const Progress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (m_style == ProgressStyle::None || (progress.stage == m_stage && now - m_lastShown < 100ms))
        return;
    m_stage = progress.stage;
    m_lastShown = now;
    if (m_style == ProgressStyle::Json) {
        std::cerr << dumpJson({{"stage", progress.stage}, {"done", progress.done}, {"total", progress.total}}) + "\n";
        return;
    }
    clearLine();
    std::cerr << progress.stage << (progress.total > 0 ? formatted(": {}%", 100 * progress.done / progress.total) : "");
    m_isLineInUse = true;
}

void Console::clearLine() {
    if (std::exchange(m_isLineInUse, false))
        std::cerr << "\r\x1b[K";
}

void Console::message(std::string_view kind, std::string_view text) {
    clearLine();
    std::cerr << (m_style == ProgressStyle::Json ? dumpJson({{kind, text}}) : formatted("{}: {}", kind, text)) + "\n";
}

void Console::warn(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings)
        if (std::ranges::count(m_warnings, warning) == 0) // A pipeline's models often give the same.
            message("warning", m_warnings.emplace_back(warning));
}

void Console::fail(const Error& error) {
    message("error", error.message);
}

void Console::result(Json json, const std::string& text) {
    clearLine();
    json["warnings"] = m_warnings;
    std::cout << (m_printsJson ? dumpJson(json, 2) + "\n" : text);
}

std::string formatTable(const std::vector<std::vector<std::string>>& rows) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], characterCount(row[column]));
    }
    std::string text;
    for (const auto& row : rows)
        for (std::size_t column = 0; column < row.size(); ++column)
            text +=
                row[column] +
                (column + 1 == row.size() ? "\n" : std::string(widths[column] - characterCount(row[column]) + 2, ' '));
    return text;
}

} // namespace halfscope::cli
