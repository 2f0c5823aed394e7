#include "gpu/runtime.h"

#include "core/base/text.h"

#include <dlfcn.h>

#include <cstring>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

#ifdef __APPLE__
constexpr const char* shippedLibrary = "libonnxruntime.dylib";
#else
constexpr const char* shippedLibrary = "libonnxruntime.so.1";
#endif

/// Releases keep the library in lib/, and Python packages in capi/.
Result<fs::path> findLibrary(const fs::path& path) {
    std::error_code ignored;
    if (path.empty())
        return shippedLibrary;
    if (!fs::is_directory(path, ignored))
        return fs::absolute(path, ignored);
    for (const char* subfolder : {".", "lib", "capi"})
        for (const fs::directory_entry& entry : fs::directory_iterator(path / subfolder, ignored))
            if (entry.path().filename().string().starts_with("libonnxruntime."))
                return fs::absolute(entry.path(), ignored);
    return fail("{} holds no ONNX Runtime library", path.string());
}

/// The runtime puts its source file, line and C++ signature in front of many reasons.
std::string withoutSourceLocation(std::string message) {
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

Result<Runtime> Runtime::open(const fs::path& path) {
    HS_ASSIGN(const fs::path library, findLibrary(path));
    // Never closed: the runtime's threads and static objects outlive its sessions.
    void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail("cannot load ONNX Runtime: {}", ::dlerror());
    const auto getApiBase = reinterpret_cast<decltype(&OrtGetApiBase)>(::dlsym(handle, "OrtGetApiBase"));
    if (!getApiBase)
        return fail("{} is not ONNX Runtime", library.string());
    const std::string version = getApiBase()->GetVersionString();
    const OrtApi* api = getApiBase()->GetApi(minimumApi);
    if (!api)
        return fail("ONNX Runtime {} is too old; 1.{} or later is needed", version, minimumApi);
    return Runtime(*api, version);
}

Result<> Runtime::check(OrtStatus* status) const {
    if (!status)
        return {};
    const Owned<OrtStatus> owned(status, m_api->ReleaseStatus);
    return fail("{}", withoutSourceLocation(std::string(trimmed(m_api->GetErrorMessage(status)))));
}

} // namespace halfscope
