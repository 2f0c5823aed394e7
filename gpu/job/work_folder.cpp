#include "gpu/job/work_folder.h"

#include "core/base/digest.h"
#include "core/base/paths.h"

#include <vector>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr const char* workLockName = "lock";

fs::path usualWorkBase() {
    for (const auto& [variable, below] :
         {std::pair("XDG_CACHE_HOME", ""), std::pair("LOCALAPPDATA", ""), std::pair("HOME", ".cache")})
        if (const char* value = std::getenv(variable); value && *value != 0)
            return fs::path(value) / below / "halfscope" / "work";
    return {};
}

Result<File> lockFolder(const fs::path& folder) {
    std::error_code error;
    if (fs::create_directories(folder, error); error)
        return fail("cannot make the folder {}: {}", folder.string(), error.message());
    fs::permissions(folder, fs::perms::owner_all, error); // Samples hold the user's prompts.
    const fs::path path = folder / workLockName;
    return fs::exists(path, error) ? File::openToWrite(path) : File::create(path);
}

} // namespace

Result<WorkFolder> WorkFolder::open(const fs::path& source, const fs::path& base) {
    if (const fs::path chosen = base.empty() ? usualWorkBase() : absolutePath(base); !chosen.empty()) {
        const fs::path folder = chosen / digestOf((resolved(source) / "").string());
        Result<File> lock = lockFolder(folder);
        if (!lock && !base.empty())
            return Failure(lock.error());
        if (lock && lock->tryLock() != File::Lock::Lost)
            return WorkFolder(folder, std::move(*lock), nullptr);
    }
    HS_ASSIGN(const ScratchPtr scratch, ScratchFolder::create());
    return WorkFolder(scratch->path(), std::nullopt, scratch);
}

fs::path WorkFolder::use(std::string_view kind, std::string_view dependencies) {
    return *m_used.insert(m_path / formatted("{}-{}", kind, digestOf(dependencies))).first;
}

void WorkFolder::removeUnused() const {
    std::error_code ignored;
    const std::vector<fs::path> entries(fs::directory_iterator(m_path, ignored), {});
    for (const fs::path& entry : entries)
        if (!m_used.contains(entry) && entry.filename() != workLockName)
            std::ignore = removeTree(entry);
}

} // namespace halfscope
