#include "gpu/runtime.h"

#include "core/base/text.h"

#include <dlfcn.h>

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
    return fail("{}", trimmed(m_api->GetErrorMessage(status)));
}

} // namespace halfscope
