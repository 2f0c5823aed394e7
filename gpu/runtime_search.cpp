#include "gpu/runtime_search.h"

#include "core/base/text.h"
#include "gpu/platform.h"
#include "gpu/runtime.h"

#include <algorithm>
#include <cstdlib>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

fs::path fromEnvironment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::error_code ignored;
    std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
    std::ranges::sort(entries);
    return entries;
}

Result<RuntimeCandidate> candidateAt(std::string origin, const fs::path& path) {
    HS_ASSIGN(const fs::path library, Runtime::locate(path));
    std::error_code ignored;
    return RuntimeCandidate{
        std::move(origin), library,
        fs::exists(library.parent_path() / Library::fileName("onnxruntime_providers_cuda"), ignored)};
}

/// Where packages are installed below a Python prefix, on any system and for any version of Python.
std::vector<fs::path> sitePackagesOf(const fs::path& prefix) {
    std::vector<fs::path> folders{prefix / "Lib/site-packages", prefix / "site-packages"};
    for (const fs::path& entry : entriesOf(prefix / "lib"))
        if (entry.filename().string().starts_with("python"))
            folders.push_back(entry / "site-packages");
    return folders;
}

/// The prefixes of `pip install --user`.
std::vector<fs::path> userPrefixes() {
    if (const fs::path base = fromEnvironment("PYTHONUSERBASE"); !base.empty())
        return {base};
    std::vector<fs::path> prefixes;
    if (const fs::path home = fromEnvironment("HOME"); !home.empty())
        prefixes.push_back(home / ".local");
    if (const fs::path roaming = fromEnvironment("APPDATA"); !roaming.empty())
        std::ranges::copy(entriesOf(roaming / "Python"), std::back_inserter(prefixes));
    return prefixes;
}

/// The prefixes of the Pythons on PATH. On Windows, pip mostly installs there, with no environment to activate.
std::vector<fs::path> prefixesOnPath() {
    std::vector<fs::path> prefixes;
    const std::string searched = fromEnvironment("PATH").string();
    for (const fs::path folder : split(searched, pathListSeparator)) {
        if (!folder.is_absolute())
            continue;
        std::error_code ignored;
        if (fs::exists(folder / "python.exe", ignored))
            prefixes.push_back(folder);
        else if (fs::exists(folder / "python3", ignored))
            prefixes.push_back((folder / "..").lexically_normal());
    }
    return prefixes;
}

bool isNvidiaLibrary(const fs::path& file) {
    const std::string name = file.filename().string();
    const auto isInName = [&](const char* part) { return name.find(part) != std::string::npos; };
    return (name.ends_with(".dll") || isInName(".so")) &&
           std::ranges::any_of(std::array{"cudart", "cublas", "cudnn", "cufft", "curand", "nvrtc", "nvJitLink"},
                               isInName);
}

} // namespace

fs::path namedRuntime(const fs::path& given) {
    return given.empty() ? fromEnvironment("HALFSCOPE_RUNTIME") : given;
}

Result<std::vector<RuntimeCandidate>> findRuntimes(const fs::path& given) {
    if (const fs::path named = namedRuntime(given); !named.empty()) {
        HS_ASSIGN(const RuntimeCandidate only, candidateAt(given.empty() ? "HALFSCOPE_RUNTIME" : "--runtime", named));
        return std::vector{only};
    }

    std::vector<RuntimeCandidate> found;
    const auto look = [&](const char* origin, const fs::path& folder) {
        std::error_code ignored;
        const auto candidate = candidateAt(origin, folder);
        if (candidate && fs::is_directory(folder, ignored) &&
            std::ranges::count(found, candidate->library, &RuntimeCandidate::library) == 0)
            found.push_back(*candidate);
    };
    const auto lookInPython = [&](const char* origin, const fs::path& prefix) {
        for (const fs::path& folder : sitePackagesOf(prefix))
            look(origin, folder);
    };
    for (const fs::path& prefix : {fromEnvironment("VIRTUAL_ENV"), fromEnvironment("CONDA_PREFIX")}) {
        if (prefix.empty())
            continue;
        lookInPython("the active Python environment", prefix);
        look("the active conda environment", prefix);
    }
    look("Halfscope's own folder", programFolder() / "cuda-runtime");
    for (const fs::path& prefix : userPrefixes())
        lookInPython("the user's own Python packages", prefix);
    for (const fs::path& prefix : prefixesOnPath())
        lookInPython("a Python on PATH", prefix);
    return found;
}

void preloadNvidiaPackages(const fs::path& runtime) {
    const fs::path packages = runtime.parent_path().parent_path().parent_path();
    std::vector<fs::path> folders;
    for (const fs::path& package : entriesOf(packages / "nvidia"))
        folders.insert(folders.end(), {package / "lib", package / "bin", package / "bin" / "x86_64"});
    // On Windows, PyTorch has its own copies. Two cuDNNs in one process would mix their parts.
    if (folders.empty())
        folders.push_back(packages / "torch" / "lib");

    std::vector<fs::path> waiting;
    for (const fs::path& folder : folders)
        std::ranges::copy_if(entriesOf(folder), std::back_inserter(waiting), isNvidiaLibrary);
    // They need each other, in an order that is found by trying.
    while (std::erase_if(waiting, [](const fs::path& file) {
               return Library::open(file, Library::Scope::SharedWithLater).has_value();
           }) > 0) {
    }
}

} // namespace halfscope
