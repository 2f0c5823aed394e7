#include "gpu/platform.h"

#include "core/base/paths.h"

#include <fcntl.h>
#include <fstream>
#include <set>
#include <sstream>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace halfscope {

#ifdef _WIN32

namespace {

constexpr const char* nullDevice = "NUL";

std::filesystem::path fileOfModule(HMODULE module) {
    std::wstring file(32768, L'\0');
    file.resize(::GetModuleFileNameW(module, file.data(), static_cast<DWORD>(file.size())));
    return file;
}

} // namespace

Result<Library> Library::open(const std::filesystem::path& path, Scope /*scope*/) {
    ::SetErrorMode(::GetErrorMode() | SEM_FAILCRITICALERRORS); // A damaged library would otherwise open a dialog.
    if (const HMODULE handle = ::LoadLibraryExW(absolutePath(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH))
        return Library(handle);
    return fail("{}: {}", path.string(), std::system_category().message(static_cast<int>(::GetLastError())));
}

std::filesystem::path Library::shipped(std::string_view fileName) {
    // For a bare name, Windows hands out any library of that name that is already loaded, such as pip's runtime.
    return programFolder() / fileName;
}

void* Library::findSymbol(const char* name) const {
    return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(m_handle), name));
}

std::filesystem::path Library::fileOf(const char* /*function*/) const {
    return fileOfModule(static_cast<HMODULE>(m_handle));
}

void setEnvironment(const char* name, const char* value) {
    ::_putenv_s(name, value);
}

#else

constexpr const char* nullDevice = "/dev/null";

void setEnvironment(const char* name, const char* value) {
    ::setenv(name, value, 1);
}

std::filesystem::path Library::shipped(std::string_view fileName) {
    return fileName; // The program's own search path leads to it.
}

Result<Library> Library::open(const std::filesystem::path& path, Scope scope) {
    if (void* handle = ::dlopen(path.c_str(), scope == Scope::Own ? RTLD_NOW | RTLD_LOCAL : RTLD_LAZY | RTLD_GLOBAL))
        return Library(handle);
    return fail("{}", ::dlerror());
}

void* Library::findSymbol(const char* name) const {
    return ::dlsym(m_handle, name);
}

std::filesystem::path Library::fileOf(const char* function) const {
    Dl_info info{};
    return ::dladdr(findSymbol(function), &info) != 0 ? info.dli_fname : "";
}

#endif

std::string Library::fileName(std::string_view name) {
#ifdef _WIN32
    return formatted("{}.dll", name);
#elif defined(__APPLE__)
    return formatted("lib{}.dylib", name);
#else
    return formatted("lib{}.so", name);
#endif
}

std::filesystem::path programFolder() {
#ifdef _WIN32
    const std::filesystem::path program = fileOfModule(nullptr);
#elif defined(__APPLE__)
    std::string buffer(4096, '\0');
    auto size = static_cast<std::uint32_t>(buffer.size());
    const char* program = ::_NSGetExecutablePath(buffer.data(), &size) == 0 ? buffer.c_str() : "";
#else
    const char* program = "/proc/self/exe";
#endif
    return resolved(program).parent_path();
}

constexpr int standardError = 2;

MutedErrors::MutedErrors() : m_saved(::dup(standardError)) {
    const int sink = ::open(nullDevice, O_WRONLY);
    ::dup2(sink, standardError);
    ::close(sink);
}

MutedErrors::~MutedErrors() {
    ::dup2(m_saved, standardError);
    ::close(m_saved);
}

MappedPages::MappedPages(const std::vector<std::filesystem::path>& files) {
    const std::set<std::filesystem::path> wanted(files.begin(), files.end());
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (!wanted.contains(line.substr(std::min(line.find('/'), line.size()))))
            continue;
        auto& [begin, end] = m_ranges.emplace_back();
        char dash = 0;
        std::istringstream(line) >> std::hex >> begin >> dash >> end;
    }
}

void MappedPages::release() const {
#ifdef __linux__
    for (const auto& [begin, end] : m_ranges)
        ::madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED); // NOLINT(performance-no-int-to-ptr)
#endif
}

} // namespace halfscope
