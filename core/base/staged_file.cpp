#include "core/base/staged_file.h"

#include "core/base/paths.h"

#include <random>

namespace halfscope {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view workFilePrefix = ".halfscope-";

} // namespace

StagedFile::StagedFile(File file, fs::path staged, fs::path target)
    : m_file(std::move(file)), m_staged(std::move(staged)), m_target(std::move(target)) {}

StagedFile::StagedFile(StagedFile&& other) noexcept
    : m_file(std::move(other.m_file)), m_staged(std::exchange(other.m_staged, {})),
      m_target(std::move(other.m_target)) {}

StagedFile::~StagedFile() {
    std::error_code ignored;
    if (!m_staged.empty())
        fs::remove(m_staged, ignored);
}

Result<StagedFile> StagedFile::create(const fs::path& target) {
    std::error_code ignored;
    const fs::file_status status = fs::status(target, ignored);
    if (fs::is_directory(status) || !target.has_filename())
        return fail("'{}' is a folder; name a file to write", target.string());
    if (fs::exists(status) && !fs::is_regular_file(status))
        return fail("{} is not a regular file, so it is not replaced", target.string());
    const fs::path absolute = absolutePath(target);
    constexpr int mostTries = 100;
    for (int tries = 0; tries < mostTries; ++tries) {
        const fs::path staged = workFilePath(absolute.parent_path(), std::random_device{}(), extension);
        HS_ASSIGN(File file, File::create(staged));
        StagedFile made(std::move(file), staged, absolute);
        // Until it is locked, another export may take it for abandoned.
        if (made.m_file.tryLock() != File::Lock::Lost)
            return made;
    }
    return fail("cannot write in {}: another program takes each new file away", absolute.parent_path().string());
}

Result<> StagedFile::commit() {
    HS_TRY(m_file.sync());
    HS_TRY(renameOver(m_staged, m_target));
    m_staged.clear();
    syncFolder(m_target.parent_path());
    return {};
}

Result<> writeWholeFile(const fs::path& target, std::string_view bytes) {
    HS_ASSIGN(StagedFile staged, StagedFile::create(target));
    HS_TRY(staged.file().write(0, std::as_bytes(std::span(bytes))));
    return staged.commit();
}

fs::path workFilePath(const fs::path& folder, std::uint32_t number, std::string_view extension) {
    return folder / formatted("{}{:08x}{}", workFilePrefix, number, extension);
}

std::vector<File> abandonedWorkFiles(const fs::path& folder, std::string_view extension) {
    std::vector<File> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry); entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        if (!name.starts_with(workFilePrefix) || !name.ends_with(extension))
            continue;
        if (Result<File> file = File::openToWrite(entry->path()); file && file->tryLock() == File::Lock::Taken)
            files.push_back(std::move(*file));
    }
    return files;
}

} // namespace halfscope
