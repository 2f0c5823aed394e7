#include "gpu/runtime.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "gpu/platform.h"

#include <re2/re2.h>

#include <charconv>
#include <cstring>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

/// The runtime puts its source file, line and C++ signature in front of many reasons.
std::string withoutSourceLocation(std::string message) {
    // Its build for Windows gives the function's name without the signature.
    static const RE2 onWindows(R"(\S+\\\w+\.(cc|h):\d+ \S+ (\(\) )?)");
    if (RE2::GlobalReplace(&message, onWindows, "") > 0)
        return message;
    const std::size_t line = std::min(message.find(".cc:"), message.find(".h:"));
    std::size_t end = message.find('(', line);
    for (int depth = 0; end < message.size() && (depth += int{message[end] == '('} - int{message[end] == ')'}) > 0;)
        ++end;
    if (end >= message.size())
        return message;
    const std::size_t begin = message.rfind(' ', line) + 1;
    message.erase(begin, end + 2 - begin);
    for (const auto& [opening, closing] : {std::pair("const ", " "), std::pair("[with ", "] ")})
        if (const std::size_t close = message.find(closing, begin);
            close != std::string::npos && std::string_view(message).substr(begin).starts_with(opening))
            message.erase(begin, close + std::strlen(closing) - begin);
    return message;
}

} // namespace

Result<fs::path> Runtime::locate(const fs::path& path) {
    std::error_code ignored;
    const std::string name = Library::fileName("onnxruntime");
    if (path.empty())
        return Library::shipped(SHIPPED_RUNTIME);
    if (!fs::is_directory(path, ignored))
        return absolutePath(path);
    // Releases keep the library in lib/, and Python packages in capi/.
    for (const char* subfolder : {".", "lib", "capi", "onnxruntime/capi"})
        for (const fs::directory_entry& entry : fs::directory_iterator(path / subfolder, ignored))
            if (const std::string found = entry.path().filename().string();
                found == name || found.starts_with("libonnxruntime."))
                return pathFrom(absolutePath(path / subfolder), found);
    return fail("{} holds no ONNX Runtime library", path.string());
}

Result<Runtime> Runtime::open(const fs::path& path) {
    HS_ASSIGN(const fs::path library, locate(path));
    // The makers' builds report to them as soon as they start, before DisableTelemetryEvents can be called.
    setEnvironment("ORT_DISABLE_TELEMETRY", "1");
    HS_ASSIGN(const Library loaded, within("cannot load ONNX Runtime", Library::open(library)));
    const auto getApiBase = loaded.find<decltype(OrtGetApiBase)>("OrtGetApiBase");
    if (!getApiBase)
        return fail("{} is not ONNX Runtime", library.string());
    const std::string version = getApiBase()->GetVersionString();
    const OrtApi* api = getApiBase()->GetApi(minimumApi);
    if (!api)
        return fail("ONNX Runtime {} is too old; 1.{} or later is needed", version, minimumApi);
    Runtime runtime(*api, version);
    // Failures come back as statuses; logging them too would show each twice.
    const auto log = [](void* reader, OrtLoggingLevel, const char*, const char*, const char*, const char* message) {
        if (const auto& read = *static_cast<LogReader*>(reader))
            read(message);
    };
    HS_ASSIGN(runtime.m_environment, runtime.make<OrtEnv>(api->ReleaseEnv, [&](auto** out) {
        return api->CreateEnvWithCustomLogger(log, runtime.m_logReader.get(), ORT_LOGGING_LEVEL_ERROR, "halfscope",
                                              out);
    }));
    HS_TRY(runtime.check(api->DisableTelemetryEvents(runtime.environment())));
    return runtime;
}

int Runtime::minorVersion() const {
    int minor = 0;
    std::from_chars(m_version.data() + m_version.find('.') + 1, m_version.data() + m_version.size(), minor);
    return minor;
}

Result<> Runtime::check(OrtStatus* status) const {
    if (!status)
        return {};
    const Owned<OrtStatus> owned(status, m_api->ReleaseStatus);
    return fail("{}", withoutSourceLocation(std::string(trimmed(m_api->GetErrorMessage(status)))));
}

} // namespace halfscope
