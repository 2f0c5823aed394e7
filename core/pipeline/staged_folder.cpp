#include "core/pipeline/staged_folder.h"

#include "core/base/paths.h"

#include <random>

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folderLockExtension = ".folder-lock";

fs::path folderLockedBy(const File& lock) {
    return fs::path(lock.path()).replace_extension(".folder");
}

void removeWithFolder(const File& lock) {
    std::error_code ignored;
    std::ignore = removeTree(folderLockedBy(lock));
    fs::remove(lock.path(), ignored);
}

} // namespace

Result<> checkWritable(const fs::path& path) {
    std::error_code ignored;
    fs::path folder = resolved(path).parent_path();
    while (!fs::exists(folder, ignored) && folder.has_relative_path())
        folder = folder.parent_path();
    if (!fs::is_directory(folder, ignored))
        return fail("cannot write {}: {} is no folder", path.string(), folder.string());
    HS_TRY(StagedFile::create(workFilePath(folder, 0, ".trial")));
    return {};
}

Result<> makeParentsOf(const fs::path& path) {
    std::error_code error;
    const fs::path parent = absolutePath(path).parent_path();
    if (!fs::is_directory(parent, error) && !fs::create_directories(parent, error))
        return fail("cannot make the folder {}: {}", parent.string(), error.message());
    return {};
}

StagedFolder::StagedFolder(File lock, fs::path target)
    : m_lock(std::move(lock)), m_path(folderLockedBy(m_lock)), m_target(std::move(target)) {}

StagedFolder::~StagedFolder() {
    removeWithFolder(m_lock);
}

Result<std::unique_ptr<StagedFolder>> StagedFolder::create(const fs::path& target) {
    HS_TRY(makeParentsOf(target));
    const fs::path parent = target.parent_path();
    std::ranges::for_each(abandonedWorkFiles(parent, folderLockExtension), removeWithFolder);
    HS_ASSIGN(File lock, File::create(workFilePath(parent, std::random_device{}(), folderLockExtension)));
    if (lock.tryLock() == File::Lock::Lost)
        return fail("another export has just started in {}; try again", parent.string());
    auto staged = std::make_unique<StagedFolder>(std::move(lock), target);
    if (std::error_code error; !fs::create_directory(staged->path(), error))
        return fail("cannot write in {}: {}", parent.string(), error.message());
    return staged;
}

Result<> StagedFolder::commit() {
    // No system renames over a folder. Should the process die between the two renames, both folders are still there.
    const fs::path earlier = formatted("{}.earlier-{:08x}", m_target.string(), std::random_device{}());
    std::error_code error;
    if (std::error_code ignored; fs::exists(m_target, ignored))
        error = renameFolder(m_target, earlier);
    if (error) {
        const fs::path beside = formatted("{}.new-{:08x}", m_target.string(), std::random_device{}());
        if (!renameFolder(m_path, beside))
            return fail("cannot replace {}, which another program may be using ({}). The new export is in {}",
                        m_target.string(), error.message(), beside.string());
        return fail("cannot replace {}: {}", m_target.string(), error.message());
    }
    error = renameFolder(m_path, m_target);
    if (error) {
        std::ignore = renameFolder(earlier, m_target);
        return fail("cannot write {}: {}", m_target.string(), error.message());
    }
    syncFolder(m_target.parent_path());
    std::ignore = removeTree(earlier);
    return {};
}

} // namespace halfscope
